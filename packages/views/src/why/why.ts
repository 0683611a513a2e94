import { isOfType } from "@mission-ledger/core/event";
import { type Problem, problem } from "@mission-ledger/core/problem";
import { resolveId } from "@mission-ledger/core/references";
import { listed, SHORT_ID_LENGTH } from "@mission-ledger/core/words";
import type { Step } from "@mission-ledger/tick/step";
import type { ProposalStatus } from "../check-changes.ts";
import type { History } from "../history/history.ts";
import { sprintOf } from "../history/subjects.ts";
import { criteriaStatus, type Local } from "../status.ts";
import { pasteable } from "../step-text.ts";
import { citedLines } from "../terminal/cited-lines.ts";
import { paragraphs, type Screen, wrapped } from "../terminal/layout.ts";
import { proposalLines } from "../terminal/proposal-lines.ts";
import { given } from "../values.ts";
import { chainOf, type Link, linksTo } from "./evidence.ts";
import { type Explanation, explainEvent, explainGap, explainGoal, explainSprint } from "./explain.ts";
import { explainStep } from "./explain-step.ts";

/** The answer to `mission why`. */
export interface Why {
  kind: "step" | "gap" | "goal" | "sprint" | "event";
  /** For a step, its action. */
  id: string;
  findings: string[];
  evidence: Link[];
  /** Of a failing criterion, if its log is on this machine. */
  output?: string | undefined;
  /** The proposals that wait for a person: all for the step, and its own for a sprint or a gap. */
  proposals?: ProposalStatus[] | undefined;
  /** The command that would change it. */
  next: string | null;
}

export function whyStep(history: History, step: Step, local?: Local): Why {
  return answer("step", step.action, explainStep(history, step, local));
}

/** A criterion's id comes first, then the end of an event's id, a criterion in another letter case, and a `seq`. */
export function why(history: History, reference: string): Why | Problem {
  const criteria = criteriaStatus(history.state);
  const exact = criteria.find(({ id }) => id === reference);
  const id = exact ? undefined : resolveId(reference, history.byId.keys());
  if (typeof id === "object") return id;
  const alike = criteria.filter((one) => one.id.toLowerCase() === reference.toLowerCase());
  const criterion = exact ?? (id === undefined && alike.length === 1 ? alike[0] : undefined);
  if (criterion) return answer("gap", criterion.id, explainGap(history, criterion));

  const [event, twin] = history.events.filter((one) => (id ? one.id === id : String(one.seq) === reference));
  if (!event) {
    const known = criteria.length > 0 ? ` The criteria are: ${listed(criteria.map((one) => one.id))}.` : "";
    const message = `${reference} is not a criterion, a seq, or the last ${SHORT_ID_LENGTH} or more characters of an id.`;
    return problem("unknown-id", message + known, "mission log");
  }
  if (twin && twin.id !== event.id)
    return problem("ambiguous-id", `Merged branches each have a seq ${reference}: give ${event.id} or ${twin.id}.`);
  const [goal, sprint] = [history.goals.get(event.id), sprintOf(history, event)];
  if (goal) return answer("goal", event.id, explainGoal(history, goal));
  if (sprint) return answer("sprint", sprint.opened.id, explainSprint(history, sprint));
  const ended = isOfType(event, "goal.met", "goal.retired") ? history.goals.get(event.data.goal) : undefined;
  if (!ended) return answer("event", event.id, explainEvent(history, event));
  // If two branches ended the goal differently, its own story has only one of the endings.
  const { links, ...explanation } = explainGoal(history, ended);
  return answer("event", event.id, { ...explanation, links: [...linksTo(history, [event.id]), ...links] });
}

function answer(kind: Why["kind"], id: string, { findings, links, next }: Explanation): Why {
  return { kind, id, findings: given(findings), evidence: chainOf(links), next: next ?? null };
}

export function whyText({ findings, evidence, output, proposals = [], next }: Why, screen: Screen): string {
  const { width, paint } = screen;
  const [answer = "", ...more] = findings;
  return paragraphs(
    ...proposalLines(proposals, screen, { brief: false }),
    [...wrapped(answer, width).map((line) => paint("strong", line)), ...more.flatMap((text) => wrapped(text, width))],
    output ? [paint("faint", "It last printed:"), ...output.split("\n").map((line) => `  ${line}`)] : [],
    evidence.length > 0
      ? [paint("faint", " seq when (UTC)   evidence"), ...evidence.flatMap((one) => citedLines(one, screen))]
      : [],
    next === null ? [] : [paint("faint", "Next:"), paint("strong", pasteable(next))],
  );
}
