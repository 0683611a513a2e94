import type { ProblemCode } from "@mission-ledger/core/codes";
import { isOpenEnded, readTarget } from "@mission-ledger/core/schema/target";
import type { Observation } from "@mission-ledger/core/state";
import { counted, listed, shortened, shortId } from "@mission-ledger/core/words";
import { changeText, readingsText } from "./readings.ts";
import { hasFinding, sprintName } from "./sprint-facts.ts";
import type { CriterionStatus, GoalStatus, Status } from "./status.ts";
import { pasteable } from "./step-text.ts";
import { given, joined, OPINION, showCount, showObservation, showTime, showUsd, type Tone } from "./values.ts";

// The phrases that the terminal, the page and the Markdown share.

/** How the mission stands, for a reader who knows none of the codes. */
export interface Conclusion {
  /** For scripts: Done, Blocked: CAUSE, Interrupted, Not started, In progress, or Failed its audit. */
  word: string;
  headline: string;
  code?: string;
  tone: Tone;
  reason: string;
  /** What to do before `next`. */
  advice?: string | undefined;
  next?: string | undefined;
}

const HEADLINES = new Map<ProblemCode, string>([
  ["stalled", "Stopped making progress"],
  ["gaps-held", "Gave up on what is left"],
  ["goals-failed", "Gave up after several failures in a row"],
  ["budget", "Out of budget"],
  ["question", "Waiting for an answer"],
  ["skipped", "Only skipped work is left"],
  ["needs-review", "Waiting for a review"],
  ["agent-failing", "The agent keeps failing"],
  ["environment", "The environment is broken"],
  ["commit-refused", "A commit hook refuses the work"],
  ["stopped", "Stopped by a person"],
  ["unapproved", "Waiting for approval"],
  ["pins-changed", "Protected files have changed"],
  ["checkout-busy", "Work is waiting to land"],
  ["diverged", "This clone lacks work that has landed"],
  ["remote-failed", "The remote can't be reached"],
  ["until", "Out of time for this run"],
  ["mission-invalid", "The mission file has a mistake"],
  ["pick-goal", "Waiting for a person to pick the work"],
]);
export const ALLOW_IT = "More tries would be denied too. Allow it in mission.yaml, then approve it again.";

export function verdictOf(status: Status): Conclusion {
  const { step, run, seq } = status;
  const { reason } = step;
  const next = status.next === null ? undefined : pasteable(status.next);
  if (seq === 0) return { word: "Not started", headline: "Not started", tone: "faint", reason, next };
  if (step.action === "DONE") return { word: "Done", headline: "Done", tone: "good", reason, next };
  if (step.action === "BLOCKED") {
    const { cause: code, grant } = step;
    const isDenied = grant !== undefined && status.warnings?.some(({ allowable }) => allowable);
    const headline = isDenied ? "The agent was denied a command or a host" : (HEADLINES.get(code) ?? "Needs a person");
    const way = isDenied ? { advice: ALLOW_IT, next: "mission approve" } : { next };
    return {
      word: `Blocked: ${code}`,
      headline,
      code,
      tone: "warn",
      reason: joined([gapsLeft(status, code), reason], " "),
      ...way,
    };
  }
  const going = { word: "In progress", tone: "strong", reason, next } as const;
  if (run?.state === "alive")
    return { ...going, headline: "Running", reason: atWork(status) ?? reason, next: "mission watch" };
  const interruption = interruptionOf(status);
  if (interruption)
    return { word: "Interrupted", headline: "Interrupted", tone: "warn", reason: interruption, next: "mission run" };
  if (!status.lastSprint && !status.sprint) {
    const waiting = "The mission is approved, and no sprint has run yet.";
    return { word: "Not started", headline: "Not started", tone: "faint", reason: waiting, next };
  }
  if (run === undefined || status.sprint) return { ...going, headline: "In progress" };
  return { ...going, headline: "Unfinished", reason: `No run is at work in this checkout. ${reason}` };
}

/** The reason for these blocks says why the work stopped, and not on what. */
function gapsLeft({ criteria }: Status, cause: string): string | undefined {
  const failing = criteria.filter((one) => resultOf(one) === "fail").map(({ id }) => id);
  if (failing.length === 0 || !["stalled", "budget", "goals-failed"].includes(cause)) return undefined;
  return `Still failing: ${listed(failing)}.`;
}

/** Tick's reason names one open sprint, and when it would expire. */
function atWork({ step, sprints = [] }: Status): string | undefined {
  if (step.action !== "WAIT" || step.sprint === undefined) return undefined;
  const names = listed(sprints.map(({ id, gap }) => sprintName({ sprint: id, gap })));
  return `${sprints.length === 1 ? "A sprint is" : `${sprints.length} sprints are`} at work: ${names}.`;
}

function interruptionOf({ run, sprints = [], lastSprint, step }: Status): string | undefined {
  const left = sprints.filter(({ byRun }) => byRun);
  const names = listed(left.map(({ id, gap }) => sprintName({ sprint: id, gap })));
  const during = names && `, with ${left.length === 1 ? "sprint" : "sprints"} ${names} open`;
  const goesOn = "The next run goes on from there.";
  if (run?.state === "died") return `The run died at about ${showTime(run.ts)} UTC${during}. ${goesOn}`;
  const newest = left.at(-1);
  // Away from its checkout, only a sprint that has outlived its time shows that its run is gone.
  if (newest && (run !== undefined || step.action === "CLOSE_SPRINT"))
    return `The run was last heard from at ${showTime(newest.ts)} UTC${during}. ${goesOn}`;
  if (sprints.length > 0 || !lastSprint || !(lastSprint.interrupted || hasFinding(lastSprint, "cut-short"))) return;
  return `The run was stopped during sprint ${sprintName(lastSprint)}. ${goesOn}`;
}

/** Where the ledger's word can't be taken at face value. */
export function cautionsOf({ step, report, criteria, warnings = [], pendingEdit }: Status): string[] {
  const judged = criteria.filter((one) => one.passed && one.decidedBy === "model").map(({ id }) => id);
  const files = step.action === "BLOCKED" ? (step.files ?? []) : [];
  const words = step.reason.split(/[.,:]?(?:\s|$)/);
  return given([
    files.some((file) => !words.includes(file)) && `The files: ${listed(files, 20)}.`,
    pendingEdit !== step.reason && pendingEdit && `${pendingEdit} The approved one holds until \`mission approve\`.`,
    report?.pinsUnchecked && "The protected files were not checked against their pins when this was measured.",
    ...warnings.map(({ text }) => text),
    step.action === "DONE" && judged.length > 0 && `Passed on ${OPINION}, with no measurement: ${listed(judged)}.`,
  ]);
}

/** A review that is owed passes for the rules, so that work goes on. It is no pass to a reader. */
export function resultOf({ passed, awaitingReview }: CriterionStatus): "pass" | "fail" | "review" | "unknown" {
  return passed === null ? "unknown" : !passed ? "fail" : awaitingReview ? "review" : "pass";
}

export function flagsOf(criterion: CriterionStatus): string[] {
  const { regression, held, skipped, asked, awaitingReview, flaky, decidedBy } = criterion;
  return given([
    regression && (decidedBy === "person" ? "rejected" : "regression"),
    skipped ? "skipped" : asked ? "question" : criterion.stuck ? "stuck" : held && "held",
    !skipped && criterion.waitsFor && `waits for ${shortened(listed(criterion.waitsFor, 2), 40)}`,
    awaitingReview && "awaiting review",
    flaky && "flaky",
    decidedBy === "model" && "model's opinion",
  ]);
}

export function firstAndNow(criterion: CriterionStatus): [string, string] {
  const { first, firstPassed, value, passed, awaitingReview, target } = criterion;
  const show = (observation: Observation | null): string => (observation === null ? "?" : showObservation(observation));
  const claim = (observation: Observation | null): string =>
    observation === true && awaitingReview ? "claimed" : show(observation);
  const isTuned = first !== null && value !== null && isOpenEnded(readTarget(target ?? undefined));
  return [claim(first ?? firstPassed), joined([claim(value ?? passed), isTuned && changeText(first, value)], " ")];
}

export function nowText(criterion: CriterionStatus): string {
  const { target, readings, findings } = criterion;
  const cause = !findings && criterion.cause;
  return joined([firstAndNow(criterion)[1], readingsText(readings), target && `target ${target}`, cause], ", ");
}

/** What needs a person comes first, for a view that has no room for all. */
export function byUrgency(criteria: CriterionStatus[]): CriterionStatus[] {
  const rank = (one: CriterionStatus): number =>
    [one.regression, one.asked, one.held, one.awaitingReview, !one.passed, one.flaky, true].indexOf(true);
  return criteria.toSorted((one, other) => rank(one) - rank(other));
}

export function passingText(criteria: CriterionStatus[]): string {
  return `${criteria.filter((one) => resultOf(one) === "pass").length} of ${criteria.length}`;
}

export function goalText({ id, gaps, attempts }: GoalStatus): string {
  const tries = new Map(attempts.map(({ gap, used, allowed }) => [gap, `${used} of ${allowed} tries used`]));
  return `${shortId(id)}: ${listed(gaps.map((gap) => `${gap} (${tries.get(gap) ?? "passes"})`))}`;
}

export function spentText({ spent, budget }: Pick<Status, "spent" | "budget">): string {
  if (!budget) return "";
  const against = (used: number, limit: number | undefined, show: (amount: number) => string): string =>
    limit === undefined ? (used > 0 ? show(used) : "") : `${show(used)} of ${show(limit)}`;
  const tokens = against(spent.tokens, budget.tokens, showCount);
  return joined([
    `${spent.sprints} of ${counted(budget.sprints, "sprint")}`,
    against(spent.usd, budget.usd, showUsd),
    tokens && `${tokens} tokens`,
    budget.deadline && `deadline ${showTime(budget.deadline)} UTC`,
  ]);
}

export function measuredText(report: NonNullable<Status["report"]>): string {
  return joined([
    `${showTime(report.ts)} UTC`,
    report.void && "void, since protected files changed",
    !report.fresh && "work was recorded since",
    report.supplied && "results supplied",
    report.pinsUnchecked && "pins not checked",
    report.sandbox === false && "sandbox off",
  ]);
}
