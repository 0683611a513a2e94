import { totalUsage } from "@mission-ledger/core/budget";
import { isOfType } from "@mission-ledger/core/event";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { criterionOf } from "@mission-ledger/core/state";
import { counted } from "@mission-ledger/core/words";
import type { Step } from "@mission-ledger/tick/step";
import { type Audit, audit, sandboxOffText } from "../audit/audit.ts";
import { gapOf, type History, type SprintRecord } from "../history/history.ts";
import { sprintMs, triesAt, usageOf, wholeStatus } from "../history/sprint-words.ts";
import type { CriterionStatus, Local, Status } from "../status.ts";
import { byUrgency, type Conclusion, cautionsOf, resultOf, verdictOf } from "../status-words.ts";
import { hintCommand, pasteable, rejectCommand } from "../step-text.ts";
import { given, joined } from "../values.ts";
import { obstacleOf } from "../why/explain.ts";
import { type Evidence, MOST_GAPS, NO_EVIDENCE, withoutQuote } from "./evidence.ts";
import type { Sessions } from "./sessions.ts";

export interface Cost {
  name: string;
  sprints: SprintRecord[];
  ms: number;
  usage: Usage;
}

/** A criterion that fails or waits for a review, with all that a person needs to move it on. */
export interface OpenGap {
  status: CriterionStatus;
  criterion: Criterion;
  tries: SprintRecord[];
  reasons: string[];
  /** Each can be pasted, except one with "…", which wants the person's words. */
  commands: string[];
}

/** All that a report tells, in either format. */
export interface Report {
  now: string;
  history: History;
  status: Status;
  audit: Audit;
  verdict: Conclusion;
  /** It is finished, so no command applies to it. */
  isArchived: boolean;
  cautions: string[];
  /** Over the whole ledger, the costliest first. */
  costs: { byGap: Cost[]; byAgent: Cost[]; judges: Usage };
  /** `unpriced` counts the sprints that reported no cost, or have yet to. */
  total: { sprints: number; ms: number; usage: Usage; unpriced: number };
  /** How many there are, and the most urgent. */
  gaps: { count: number; shown: OpenGap[] };
  evidence: Evidence;
  /** By sprint: the diff of a proposal that is on the branch. */
  diffs: Map<string, string> | undefined;
  sessions: Sessions | undefined;
}

/** A finished report, and what it left out to stay within its size. */
export interface Rendered {
  content: string;
  summarised: string[];
}

export interface Surroundings extends Local {
  now: string;
  evidence?: Evidence | undefined;
  sessions?: Sessions | undefined;
}

export function reportOf(history: History, step: Step, around: Surroundings): Report {
  const { now, evidence = NO_EVIDENCE, sessions } = around;
  const status = shareable(wholeStatus(history, step, around), evidence);
  const audited = audit(history.events);
  const ran = [...history.sprints.values()].filter(({ number }) => number !== undefined);
  // From the events, since two branches can each pay for closing one sprint.
  const usageIn = (type: "sprint.closed" | "state.assessed"): Usage =>
    totalUsage(history.events.map((event) => (isOfType(event, type) ? event.data.usage : undefined)));
  const judges = usageIn("state.assessed");
  const open = unsettled(status.criteria);
  return {
    ...{ now, history, status, evidence, sessions, audit: audited },
    verdict: auditVerdict(audited) ?? verdictOf(status),
    diffs: around.diffs,
    isArchived: around.archive !== undefined,
    cautions: cautionsOf(status),
    costs: {
      byGap: costsBy(ran, (sprint) => gapOf(sprint) ?? "unknown"),
      byAgent: costsBy(ran, ({ agent }) => agent ?? "not recorded"),
      judges,
    },
    total: {
      sprints: ran.length,
      ms: ran.reduce((sum, sprint) => sum + sprintMs(sprint), 0),
      usage: totalUsage([usageIn("sprint.closed"), judges]),
      unpriced: unpricedAmong(ran) + history.state.sprints.length,
    },
    gaps: {
      count: open.length,
      shown: given(open.slice(0, MOST_GAPS).map((one) => openGap(history, one, evidence, around))),
    },
  };
}

/** The fields that hold somebody's words, or a command. */
const WORDS = new Set(["text", "answers", "reason", "cause", "activity", "waiting", "check", "measure", "description"]);

function masked<Value>(value: Value, { mask }: Evidence): Value {
  return JSON.parse(JSON.stringify(value, (key, one) => (typeof one === "string" && WORDS.has(key) ? mask(one) : one)));
}

/** That block's own reason quotes what an agent printed. */
const AGENT_FAILING = "Sprint after sprint was aborted before the agent got to work.";

function shareable(status: Status, evidence: Evidence): Status {
  const copy = masked(status, evidence);
  if (!evidence.isOutputLeftOut) return copy;
  for (const criterion of copy.criteria) criterion.cause &&= withoutQuote(criterion.cause);
  for (const sprint of copy.sprints ?? []) Object.assign(sprint, { activity: undefined, recentActivity: undefined });
  if (copy.step.action === "BLOCKED" && copy.step.cause === "agent-failing") copy.step.reason = AGENT_FAILING;
  // These quote a command's output from their second line on.
  if (copy.step.action === "BLOCKED" && ["environment", "commit-refused"].includes(copy.step.cause))
    copy.step.reason = copy.step.reason.replace(/\n.*/s, "");
  return copy;
}

export function unsettled(criteria: CriterionStatus[]): CriterionStatus[] {
  return byUrgency(criteria.filter((one) => ["fail", "review"].includes(resultOf(one))));
}

/** A ledger with a forged decision in it is never called done. */
function auditVerdict({ refused }: Audit): Conclusion | undefined {
  if (refused.length === 0) return undefined;
  const reason = `The rules would have refused ${counted(refused.length, "event")} in this ledger, so what it says can't be trusted.`;
  return { word: "Failed its audit", headline: "Failed its audit", tone: "bad", reason, next: "mission audit" };
}

function openGap(
  history: History,
  status: CriterionStatus,
  evidence: Evidence,
  { archive }: Surroundings,
): OpenGap | undefined {
  const { id, awaitingReview } = status;
  const criterion = criterionOf(history.state, id);
  const { findings, next } = obstacleOf(history, status);
  const commands = archive
    ? []
    : given([next && pasteable(next), awaitingReview ? rejectCommand(id) : hintCommand(id)]);
  const reasons = given(findings).map(evidence.mask);
  return (
    criterion && {
      status,
      criterion: masked(criterion, evidence),
      tries: triesAt(history, id),
      reasons,
      commands: [...new Set(commands)],
    }
  );
}

export function unpricedAmong(sprints: SprintRecord[]): number {
  return sprints.filter(({ closed }) => closed?.data.usage?.usd === undefined).length;
}

/** What goes before a sum of money that leaves some sprints out. */
export function atLeast({ unpriced }: { unpriced: number }): string {
  return unpriced > 0 ? "at least " : "";
}

function costsBy(sprints: SprintRecord[], nameOf: (sprint: SprintRecord) => string): Cost[] {
  const groups = new Map<string, SprintRecord[]>(sprints.map((sprint) => [nameOf(sprint), []]));
  for (const sprint of sprints) groups.get(nameOf(sprint))?.push(sprint);
  return [...groups]
    .map(([name, own]) => ({
      name,
      sprints: own,
      ms: own.reduce((sum, one) => sum + sprintMs(one), 0),
      usage: usageOf(own),
    }))
    .sort((one, other) => (other.usage.usd ?? 0) - (one.usage.usd ?? 0) || other.ms - one.ms);
}

/** How a criterion is decided, in the mission file's own keys. */
export function definitionOf(criterion: Criterion): [key: string, value: string][] {
  const keys = ["check", "measure", "count", "extract", "json", "invalid", "junit", "judge", "review"] as const;
  return keys.flatMap((key): [string, string][] => (criterion[key] === undefined ? [] : [[key, criterion[key]]]));
}

export function trustText(audit: Audit): string {
  const { refused, replayed, notReplayed, supplied, pinsUnchecked, human } = audit;
  return joined([
    `${counted(replayed, "decision")} replayed, ${refused.length === 0 ? "none" : refused.length} refused`,
    notReplayed > 0 && `${notReplayed} of an earlier release not replayed`,
    counted(supplied.length, "supplied report"),
    pinsUnchecked.length > 0 && `${counted(pinsUnchecked.length, "report")} without a check of the pins`,
    sandboxOffText(audit),
    `${counted(human.length, "action")} in a person's name`,
  ]);
}
