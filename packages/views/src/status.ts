import { editProblem, isApproved, type MissionFileFinding, policyOf } from "@mission-ledger/core/approval";
import { freshReport, isVoid } from "@mission-ledger/core/fresh";
import { missionGaps } from "@mission-ledger/core/gaps";
import { isHeld } from "@mission-ledger/core/hold";
import { isStuck } from "@mission-ledger/core/nowhere";
import { waitsFor } from "@mission-ledger/core/order";
import { patienceLeft, patienceOf } from "@mission-ledger/core/patience";
import { reviewsOwed } from "@mission-ledger/core/review";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import {
  type Attempt,
  goalInFlight,
  type MissionState,
  type Observation,
  type Spent,
} from "@mission-ledger/core/state";
import { openQuestions } from "@mission-ledger/core/steering";
import { isFinalReview } from "@mission-ledger/core/votes";
import type { Step } from "@mission-ledger/tick/step";
import { agentNames } from "./agent-name.ts";
import { type LandedChange, landedChanges, type ProposalStatus, waitingProposals } from "./check-changes.ts";
import { type Readings, readingsOf } from "./readings.ts";
import { type Warning, warningsOf, withDecider } from "./sprint-facts.ts";
import { nextCommand } from "./step-text.ts";
import { type Decider, deciderOf, given } from "./values.ts";

const HEARTBEAT_SLACK_MS = 5000;

/** `passed`, `first` and `value` are null until it is measured on this baseline, and the last two if it has no number. */
export interface CriterionStatus {
  id: string;
  title: string | null;
  passed: boolean | null;
  first: number | null;
  value: number | null;
  target: string | null;
  cause: string | null;
  held: boolean;
  regression: boolean;
  flaky: boolean;
  awaitingReview: boolean;
  firstPassed: boolean | null;
  /** The newest few readings, oldest first. */
  trend: Observation[];
  /** If the newest result rests on further readings: their count and spread. */
  readings?: Readings;
  /** A `person` reviews it, or a `model` judges it. */
  decidedBy?: Decider;
  /** In full: what a final review refused the work for, or why a judge left it to a person. */
  findings?: string;
  skipped?: boolean;
  /** It waits for the answer to a question. */
  asked?: boolean;
  /** The criteria that must pass before it gets a sprint. */
  waitsFor?: string[];
  /** It went nowhere with every agent, and waits for other code or a hint. */
  stuck?: boolean;
}

export interface OpenSprintStatus {
  id: string;
  gap: string | null;
  ts: string;
  expires: string;
  /** Whether a run opened it, and not a person or a script. */
  byRun: boolean;
  agent?: string | undefined;
  /** The agent's latest action. */
  activity?: string | undefined;
  /** Its last few, oldest first. */
  recentActivity?: string[] | undefined;
  /** Why its work can't land yet. */
  waiting?: string | undefined;
}

/** Whether a run is at work in this checkout. `ts` is when it started, or the last sign of life of one that died. */
export type RunStatus = { state: "alive" | "died"; ts: string } | { state: "none" };

/** What only the checkout knows. */
export interface Local {
  run?: RunStatus | undefined;
  /** By sprint: its agent's last few actions, one a line. */
  activity?: Map<string, string | undefined>;
  missionFile?: MissionFileFinding | undefined;
  /** By sprint: the diff of its proposal. */
  diffs?: Map<string, string> | undefined;
  /** Its name in the archive, if it is finished. */
  archive?: string | undefined;
}

export interface GoalStatus {
  id: string;
  gaps: string[];
  /** For each failing gap, its tries since it last made progress. */
  attempts: { gap: string; used: number; allowed: number }[];
}

/** Where a mission stands. */
export interface Status {
  mission: string | null;
  seq: number;
  step: Step;
  criteria: CriterionStatus[];
  /** The report that the criteria are read from. A void one counts toward nothing, so none of them passes by it. */
  report: {
    id: string;
    ts: string;
    fresh: boolean;
    void: boolean;
    supplied: boolean;
    pinsUnchecked?: boolean;
    sandbox?: boolean;
  } | null;
  goal: GoalStatus | null;
  sprint: { id: string; gap: string | null; ts: string; expires: string } | null;
  lastSprint: Attempt | null;
  spent: Spent;
  budget: ApprovedMission["budget"] | null;
  /** Files added under `allowNew`. */
  unpinned: string[];
  /** The command that continues. */
  next: string | null;
  /** Every open sprint. */
  sprints?: OpenSprintStatus[];
  questions?: { gap: string; text: string; sprint: string }[];
  /** Those that wait for a person. Absent if none does. */
  proposals?: ProposalStatus[];
  /** What else the newest sprints did to the checks. Absent if they did nothing. */
  checkChanges?: LandedChange[];
  hints?: { text: string; gap?: string | undefined; answers?: string | undefined }[];
  /** How many sprints in a row may make no progress, and how many more. */
  patience?: { allowed: number; left: number };
  /** An edit to the mission file that waits for `approve`, while the approved mission goes on. */
  pendingEdit?: string;
  /** What the guards saw of the newest sprints. */
  warnings?: Warning[];
  /** Absent where it can't be known, as for a ledger in a database. */
  run?: RunStatus;
}

/** Reads only the bounded state, so it takes no longer on a long ledger. */
export function status(state: MissionState, step: Step, local: Local = {}): Status {
  const { activity } = local;
  const run = isForgotten(state, local.run) ? ({ state: "none" } as const) : local.run;
  const actionsOf = (id: string): string[] | undefined =>
    run?.state === "alive" && activity?.get(id) ? activity.get(id)?.split("\n") : undefined;
  const report = state.report?.baseline === state.baseline?.id ? state.report : null;
  const sprint = state.sprints.at(-1);
  const criteria = criteriaStatus(state);
  const agents = agentNames(state);
  const edit = isApproved(state) && editProblem(state, local.missionFile);
  const recent = state.attempts.map((attempt) => withDecider(attempt, state.baseline?.criteria));
  const [proposals, checkChanges] = [waitingProposals(state, local.diffs), landedChanges(state, recent)];
  return {
    mission: state.approval?.mission.mission ?? null,
    seq: state.seq,
    step,
    criteria,
    report: report && {
      id: report.id,
      ts: report.ts,
      fresh: freshReport(state) !== undefined,
      void: isVoid(report),
      supplied: report.supplied === true,
      ...(report.sandbox !== undefined && { sandbox: report.sandbox }),
      ...(report.pinsUnchecked && { pinsUnchecked: true }),
    },
    goal: goalStatus(state),
    sprint: sprint ? { id: sprint.id, gap: sprint.gap, ts: sprint.ts, expires: sprint.expires } : null,
    lastSprint: state.attempts.at(-1) ?? null,
    spent: state.spent,
    budget: state.approval?.mission.budget ?? null,
    unpinned: report?.unpinned ?? [],
    next: local.archive ? `mission report --mission ${local.archive}` : (nextCommand(state, step) ?? null),
    sprints: state.sprints.map(({ id, gap, ts, expires, owner, agent = 0, waiting }) => ({
      ...{ id, gap, ts, expires, byRun: owner !== undefined },
      agent: owner === undefined ? undefined : agents[agent],
      activity: actionsOf(id)?.at(-1),
      recentActivity: actionsOf(id),
      waiting: waiting?.reason,
    })),
    questions: openQuestions(state).map(({ gap, text, sprint }) => ({ gap, text, sprint })),
    ...(proposals.length > 0 && { proposals }),
    ...(checkChanges.length > 0 && { checkChanges }),
    hints: state.hints.map(({ text, gap, answers }) => ({ text, gap, answers })),
    ...(state.approval && { patience: { allowed: patienceOf(state), left: patienceLeft(state) } }),
    ...(edit && edit.code === "unapproved" && { pendingEdit: edit.message }),
    warnings: warningsOf(recent, criteria),
    ...(run && { run }),
  };
}

/** A dead run is no longer news once someone has gone on without it. */
function isForgotten({ report, baseline }: MissionState, run: RunStatus | undefined): boolean {
  if (run?.state !== "died") return false;
  return given([report, baseline]).some(({ ts }) => Date.parse(ts) > Date.parse(run.ts) + HEARTBEAT_SLACK_MS);
}

export function criteriaStatus(state: MissionState): CriterionStatus[] {
  const { report, baseline } = state;
  const results = report && report.baseline === baseline?.id && !isVoid(report) ? report.results : [];
  const resultOf = new Map(results.map((result) => [result.criterion, result]));
  const gapOf = new Map(missionGaps(state, results).map((gap) => [gap.id, gap]));
  const owed = new Set(reviewsOwed(state));
  return (baseline?.criteria ?? []).map((criterion, index) => {
    const { measured, skipped, question, judgment, review } = state.criteria[index] ?? {};
    const { id, title = null, target = null } = criterion;
    const decidedBy = deciderOf(criterion);
    const { passed = null, value = null, cause = null } = resultOf.get(id) ?? {};
    const { first, recent = [], flaky = false } = measured ?? {};
    const gap = gapOf.get(id);
    const earlier = passed ? [] : waitsFor(state, id);
    const readings = readingsOf(resultOf.get(id));
    const isRefused = isFinalReview(criterion) && judgment?.passed === false && review?.state !== "rejected";
    const findings = (isRefused || owed.has(id)) && judgment?.reason;
    return {
      id,
      title,
      passed,
      first: typeof first === "number" ? first : null,
      value,
      target,
      cause,
      held: gap !== undefined && isHeld(state, gap),
      regression: passed === false && gap?.kind === "regression",
      flaky,
      awaitingReview: owed.has(id),
      firstPassed: typeof first === "boolean" ? first : null,
      trend: recent,
      ...(readings && { readings }),
      ...(decidedBy && { decidedBy }),
      ...(findings && { findings }),
      ...(skipped && { skipped: true }),
      ...(question && { asked: true }),
      ...(earlier.length > 0 && { waitsFor: earlier }),
      ...(isStuck(state, id) && { stuck: true }),
    };
  });
}

function goalStatus(state: MissionState): GoalStatus | null {
  const goal = goalInFlight(state);
  if (!goal) return null;
  const allowed = policyOf(state).attemptsPerGap;
  return {
    id: goal.id,
    gaps: goal.gaps.map(({ id }) => id),
    attempts: goal.gaps.filter(({ failing }) => failing).map((gap) => ({ gap: gap.id, used: gap.attempts, allowed })),
  };
}
