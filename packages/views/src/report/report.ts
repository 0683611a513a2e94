import { isOfType } from "@mission-ledger/core/event";
import { holderOf, liftHint } from "@mission-ledger/core/hold";
import type { Usage } from "@mission-ledger/core/schema/fields";
import { counted, shortId } from "@mission-ledger/core/words";
import type { Step } from "@mission-ledger/tick/step";
import { type Audit, audit } from "../audit/audit.ts";
import { gapOf, type History, type SprintRecord } from "../history/history.ts";
import { totalUsage } from "../history/sprint-words.ts";
import { type Status, status } from "../status.ts";
import type { Tone } from "../terminal/layout.ts";
import { joined } from "../values.ts";
import type { Sessions } from "./sessions.ts";

export interface GapCost {
  gap: string;
  sprints: SprintRecord[];
  ms: number;
  usage: Usage;
}

export interface Hold {
  gap: string;
  goal: string;
  /** Those of the goal that holds it. */
  sprints: SprintRecord[];
  lift: string;
}

/** All that a report tells, in either format. */
export interface Report {
  now: string;
  history: History;
  status: Status;
  audit: Audit;
  verdict: { word: string; tone: Tone; reason: string; next?: string | null };
  /** Over the whole ledger, the costliest gap first. */
  costs: GapCost[];
  total: { sprints: number; ms: number; usage: Usage };
  holds: Hold[];
  sessions: Sessions | undefined;
}

/** A finished report, and what it left out to stay within its size. */
export interface Rendered {
  content: string;
  summarised: string[];
}

export function reportOf(history: History, step: Step, now: string, sessions?: Sessions): Report {
  const current = status(history.state, step);
  const audited = audit(history.events);
  const costs = costsOf(history);
  const total = {
    sprints: costs.reduce((sum, { sprints }) => sum + sprints.length, 0),
    ms: costs.reduce((sum, { ms }) => sum + ms, 0),
    // From the events, since two branches can each pay for closing one sprint.
    usage: totalUsage(history.events.filter((event) => isOfType(event, "sprint.closed")).map(({ data }) => data.usage)),
  };
  const holds = current.criteria.flatMap(({ id: gap, held }): Hold[] => {
    const goal = held ? holderOf(history.state, gap) : undefined;
    if (goal === undefined) return [];
    const sprints = history.goals.get(goal)?.sprints.filter((sprint) => gapOf(sprint) === gap) ?? [];
    return [{ gap, goal: shortId(goal), sprints, lift: liftHint(goal) }];
  });
  const verdict = verdictOf(current, audited);
  return { now, history, status: current, audit: audited, verdict, costs, total, holds, sessions };
}

/** A ledger with a forged decision in it is never called done. */
function verdictOf({ step, next }: Status, { refused, events }: Audit): Report["verdict"] {
  if (refused.length > 0) {
    const reason = `The gates would have refused ${counted(refused.length, "event")} in this ledger, so what it says can't be trusted.`;
    return { word: "Failed its audit", tone: "bad", reason, next: "mission audit" };
  }
  const { reason } = step;
  if (events === 0) return { word: "Not started", tone: "faint", reason, next };
  if (step.action === "DONE") return { word: "Done", tone: "good", reason };
  if (step.action === "BLOCKED") return { word: `Blocked: ${step.cause}`, tone: "warn", reason, next };
  return { word: "In progress", tone: "strong", reason, next };
}

function costsOf({ sprints: all }: History): GapCost[] {
  const byGap = new Map<string, GapCost>();
  for (const sprint of all.values()) {
    if (!sprint.closed || sprint.number === undefined) continue;
    const gap = gapOf(sprint) ?? "unknown";
    const cost = byGap.get(gap) ?? { gap, sprints: [], ms: 0, usage: {} };
    cost.sprints.push(sprint);
    cost.ms += Math.max(0, Date.parse(sprint.closed.ts) - Date.parse(sprint.opened.ts));
    cost.usage = totalUsage([cost.usage, sprint.closed.data.usage]);
    byGap.set(gap, cost);
  }
  return [...byGap.values()].sort((one, other) => (other.usage.usd ?? 0) - (one.usage.usd ?? 0) || other.ms - one.ms);
}

export function trustText({ refused, replayed, supplied, human }: Audit): string {
  return joined([
    `${counted(replayed, "decision")} replayed, ${refused.length === 0 ? "none" : refused.length} refused`,
    counted(supplied.length, "supplied report"),
    `${counted(human.length, "action")} in a person's name`,
  ]);
}
