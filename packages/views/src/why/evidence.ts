import { foldOrder, type LedgerEvent, type MissionEvent } from "@mission-ledger/core/event";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { Observation } from "@mission-ledger/core/state";
import { listed } from "@mission-ledger/core/words";
import { eventText } from "../event-text.ts";
import { findingText } from "../findings.ts";
import { type GoalRecord, gapOf, type History, type SprintRecord, textAt } from "../history/history.ts";
import { commitsOf, factsOf, sprintCost, sprintText } from "../history/sprint-words.ts";
import type { Citation } from "../terminal/cited-lines.ts";
import { given, joined, type Optional } from "../values.ts";

/** A sprint, for a script. */
export interface AttemptFacts {
  sprint: string;
  goal: string | null;
  gap: string | null;
  outcome: string;
  note: string | null;
  commits: string[];
  usage: Usage;
  before: Observation | null;
  after: Observation | null;
  broke: string[];
  findings?: Finding[] | undefined;
  landed?: boolean | undefined;
  question?: string | undefined;
  agent?: string | undefined;
}

/** One link in a chain of evidence. */
export interface Link extends Citation {
  id: string;
  type: string;
  attempt?: AttemptFacts;
}

export function link(event: MissionEvent, text: string = eventText(event)): Link {
  return { id: event.id, seq: event.seq, ts: event.ts, type: event.type, text };
}

export function linksTo(history: History, ids: Optional<string>[]): Link[] {
  const events = given<LedgerEvent>(given(ids).map((id) => history.byId.get(id)));
  return events.map((event) => link(event, textAt(history, event)));
}

export function attemptLink(sprint: SprintRecord): Link {
  const { opened, closed, intent, before = null, after = null, broke, agent } = sprint;
  const { note = null, commits = [], usage = {}, outcome = "open", findings, landed, question } = closed?.data ?? {};
  const held = listed(commitsOf(sprint).map((commit) => commit.slice(0, 7)));
  return {
    ...link(closed ?? opened, sprintText(sprint)),
    details: given([
      joined([sprintCost(sprint), agent, held && `${["candidate", "commit"][commits.length] ?? "commits"} ${held}`]),
      ...(factsOf(sprint).findings ?? []).map(findingText),
      question !== undefined && `It asks: ${question}`,
    ]),
    quote: note ?? undefined,
    attempt: {
      sprint: opened.id,
      goal: intent?.data.goal ?? null,
      gap: gapOf(sprint),
      outcome,
      note,
      commits,
      usage,
      before,
      after,
      broke,
      ...{ findings, landed, question, agent },
    },
  };
}

/** A goal from its making to its end, with the sprints on one gap or on all. */
export function goalLinks(history: History, { derived, sprints, ended, freed }: GoalRecord, gap?: string): Link[] {
  return [
    link(derived),
    ...sprints.filter((sprint) => gap === undefined || gapOf(sprint) === gap).map(attemptLink),
    ...linksTo(history, [ended?.data.eval, ended?.id, ended?.type === "goal.retired" && freed?.id]),
  ];
}

/** In fold order, each event once. Of two links to one event, the later given is kept. */
export function chainOf(links: Link[]): Link[] {
  return [...new Map(links.map((one) => [one.id, one])).values()].sort(foldOrder);
}
