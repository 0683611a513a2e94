import * as z from "zod/mini";
import { type CheckReview, checkReview, type MovedPins, movedPins } from "./check-change.ts";
import { count, id, instant, names, optionalText, positiveCount, type Usage, usage } from "./fields.ts";
import { type Finding, finding } from "./finding.ts";
import { type ApprovedMission, type Criterion, criterion, mission, type Protection, protection } from "./mission.ts";

const ids = z.array(id);
const flag = z.optional(z.boolean());

export const pins = z.record(z.string(), z.string());
/** The text of each `.gitignore` that bore on the protected files, by its folder. */
export const ignoreRules = z.record(z.string(), z.string());

const numbers = z.optional(z.array(z.number("must be a finite number")).check(z.minLength(1)));

/** What a result holds of further readings. */
export const furtherReadings = {
  values: numbers,
  atStart: numbers,
  ms: z.optional(count),
  runs: z.optional(positiveCount),
  failures: z.optional(count),
  votes: z.optional(z.array(z.boolean()).check(z.minLength(1))),
  unsure: flag,
};

const result = z.object({
  criterion: z.string(),
  passed: z.boolean(),
  value: z.optional(z.number()),
  cause: optionalText,
  flaky: flag,
  lost: z.optional(names),
  standing: flag,
  ...furtherReadings,
});
const gap = z.object({ id: z.string(), kind: z.enum(["open", "regression"]) });
const outcome = z.enum(["done", "failed", "skipped", "aborted"]);
const grant = z.enum(["GOALS", "SPRINTS", "ENVIRONMENT"]);
export const failures = z.object({ setup: z.boolean(), criteria: names });

/** The `data` of each gate-owned type. */
export const eventData = {
  "baseline.set": z.object({
    version: positiveCount,
    criteria: z.array(criterion),
    protect: z.array(protection),
    pins,
    ignoreRules: z.optional(ignoreRules),
    commit: optionalText,
    forgetsResults: flag,
  }),
  "mission.approved": z.object({
    mission,
    digest: z.string(),
    baseline: id,
    frees: ids,
    reason: optionalText,
    file: optionalText,
    resetBudget: flag,
  }),
  "state.assessed": z.object({
    baseline: id,
    seen: count,
    results: z.array(result),
    changedPins: names,
    unpinned: z.optional(names),
    tree: optionalText,
    commit: optionalText,
    supplied: flag,
    pinsUnchecked: flag,
    setupFailed: flag,
    hookAccepts: flag,
    hookRefusal: optionalText,
    confirm: flag,
    final: flag,
    sandbox: flag,
    usage: z.optional(usage),
  }),
  "eval.made": z.object({
    state: id,
    baseline: id,
    goal: z.nullable(id),
    met: z.boolean(),
    gaps: z.array(gap),
    more: z.optional(count),
  }),
  "goal.derived": z.object({
    eval: id,
    baseline: id,
    gaps: names,
    frees: z.optional(ids),
  }),
  "intent.created": z.object({ goal: id, gap: z.string(), target: z.string(), reason: z.string(), extra: flag }),
  "plan.created": z.object({
    intent: id,
    expires: instant,
    plan: optionalText,
    owner: optionalText,
    agent: z.optional(count),
    usd: z.optional(z.number()),
  }),
  "sprint.closed": z.object({
    sprint: id,
    outcome,
    note: optionalText,
    usage: z.optional(usage),
    commits: z.optional(names),
    retryAt: z.optional(instant),
    findings: z.optional(z.array(finding)),
    results: z.optional(z.array(result)),
    candidate: optionalText,
    landed: flag,
    sandbox: flag,
    interrupted: flag,
    unfinished: flag,
    question: optionalText,
    proposal: optionalText,
    checks: z.optional(checkReview),
    pins: z.optional(movedPins),
    usesBudget: flag,
    changedFiles: flag,
    learned: z.optional(names),
  }),
  "goal.met": z.object({ goal: id, eval: id }),
  "goal.retired": z.object({ goal: id, eval: id, state: id, baseline: id, open: names }),
  "block.lifted": z.object({
    grant,
    goal: z.nullable(id),
    frees: ids,
    gaps: z.optional(names),
  }),
  "mission.stopped": z.object({ reason: optionalText }),
  "mission.resumed": z.object({ frees: ids, reason: optionalText }),
  "review.accepted": z.object({ criterion: z.string(), reason: optionalText, sprints: z.optional(count) }),
  "review.rejected": z.object({ criterion: z.string(), reason: optionalText }),
  "proposal.accepted": z.object({ sprint: id, reason: optionalText, overrules: flag }),
  "proposal.rejected": z.object({ sprint: id, reason: optionalText }),
  "proposal.reverted": z.object({
    sprint: id,
    commit: optionalText,
    pins: z.optional(movedPins),
    conflicts: z.optional(names),
  }),
  "hint.given": z.object({ text: z.string(), gap: optionalText }),
  "hints.cleared": z.object({ hints: ids, learned: z.optional(ids) }),
  "environment.failed": z.object({
    tries: z.array(failures),
    commit: optionalText,
    failing: failures,
    output: optionalText,
    atStart: flag,
    blocks: flag,
  }),
  "environment.recovered": z.object({ tries: z.array(failures), commit: optionalText }),
  "gap.skipped": z.object({ gap: z.string() }),
  "sprint.waiting": z.object({ sprint: id, reason: z.string(), files: z.optional(names) }),
};

/** One criterion's line in a report. */
export type Result = {
  criterion: string;
  passed: boolean;
  value?: number | undefined;
  cause?: string | undefined;
  flaky?: boolean | undefined;
  /** With `junit`: some of the tests that pass on the tip, and fail or are gone here. */
  lost?: string[] | undefined;
  /** With `judge`: nobody was asked this time, and the last verdict stands. */
  standing?: boolean | undefined;
  /** Each reading of a number that was read more than once. `value` is their mean. */
  values?: number[] | undefined;
  /** For an open-ended number: readings of the first commit, taken in turn with these. */
  atStart?: number[] | undefined;
  /** For an open-ended number: how long one reading took. */
  ms?: number | undefined;
  /** How often a check was run, if it was repeated or had to be, and how many of those runs failed. */
  runs?: number | undefined;
  failures?: number | undefined;
  /** A judge's answers, in order, if it gave several or they were for DONE. */
  votes?: boolean[] | undefined;
  /** With `judge` and `passed`: the judge could not tell, so it is only claimed, and awaits `accept` as a review does. */
  unsure?: boolean | undefined;
};

/** A failing criterion. It is a `regression` if it has passed on this baseline. */
export type Gap = { id: string; kind: "open" | "regression" };
/** How a sprint ended. */
export type Outcome = "done" | "failed" | "skipped" | "aborted";
/** What a person can lift a block with. */
export type Grant = "GOALS" | "SPRINTS" | "ENVIRONMENT";
/** What fails, of the things that worked before. */
export type Failures = { setup: boolean; criteria: string[] };

type DataByType = {
  "baseline.set": {
    version: number;
    criteria: Criterion[];
    protect: Protection[];
    pins: Record<string, string>;
    ignoreRules?: Record<string, string> | undefined;
    /** The commit that it was set at. Tests that passed there must go on running. */
    commit?: string | undefined;
    /** Even a criterion that is unchanged starts clean. No gate writes it: see `upcast.ts`. */
    forgetsResults?: boolean | undefined;
  };
  "mission.approved": {
    mission: ApprovedMission;
    digest: string;
    baseline: string;
    frees: string[];
    reason?: string | undefined;
    file?: string | undefined;
    /** Spending counts on, unless this is set. */
    resetBudget?: boolean | undefined;
  };
  "state.assessed": {
    baseline: string;
    seen: number;
    /** A line has none that is `standing`. The state has them all. */
    results: Result[];
    changedPins: string[];
    unpinned?: string[] | undefined;
    tree?: string | undefined;
    commit?: string | undefined;
    supplied?: boolean | undefined;
    /** The mission protects files, and whoever measured did not compare them with their pins. */
    pinsUnchecked?: boolean | undefined;
    /** `setup` failed, and so every command did. */
    setupFailed?: boolean | undefined;
    /** The hook that commits went without has accepted the whole change. */
    hookAccepts?: boolean | undefined;
    /** Or what it said in refusing it. */
    hookRefusal?: string | undefined;
    /** It followed a fresh report in which everything passed. */
    confirm?: boolean | undefined;
    /** The tuning was over, so open-ended numbers were compared with the first commit's. */
    final?: boolean | undefined;
    /** Whether the checks ran in a sandbox. */
    sandbox?: boolean | undefined;
    /** What judges cost. */
    usage?: Usage | undefined;
  };
  "eval.made": {
    state: string;
    baseline: string;
    goal: string | null;
    met: boolean;
    gaps: Gap[];
    /** How many gaps the line leaves out. The state has them all. */
    more?: number | undefined;
  };
  "goal.derived": {
    eval: string;
    baseline: string;
    gaps: string[];
    /** The retired goals whose holds end here, as a new round begins. */
    frees?: string[] | undefined;
  };
  "intent.created": { goal: string; gap: string; target: string; reason: string; extra?: boolean | undefined };
  "plan.created": {
    intent: string;
    expires: string;
    plan?: string | undefined;
    owner?: string | undefined;
    /** Which of the mission's agents, counted from 0. */
    agent?: number | undefined;
    /** Its share of the budget. */
    usd?: number | undefined;
  };
  "sprint.closed": {
    sprint: string;
    outcome: Outcome;
    note?: string | undefined;
    usage?: Usage | undefined;
    commits?: string[] | undefined;
    retryAt?: string | undefined;
    findings?: Finding[] | undefined;
    /** What its work measured, whether or not it was kept. */
    results?: Result[] | undefined;
    /** The id of the commit that holds its work. */
    candidate?: string | undefined;
    landed?: boolean | undefined;
    /** Whether the agent ran in a sandbox. */
    sandbox?: boolean | undefined;
    interrupted?: boolean | undefined;
    unfinished?: boolean | undefined;
    question?: string | undefined;
    /** Why the agent says that its work must weaken a check. */
    proposal?: string | undefined;
    checks?: CheckReview | undefined;
    pins?: MovedPins | undefined;
    /** Whether its agent changed the files that it started from. A mission with no files doesn't say. */
    changedFiles?: boolean | undefined;
    /** What its agent wants later sprints to know. */
    learned?: string[] | undefined;
    /** It counts toward `budget.sprints` though it aborted. No gate writes it: see `upcast.ts`. */
    usesBudget?: boolean | undefined;
  };
  "goal.met": { goal: string; eval: string };
  "goal.retired": { goal: string; eval: string; state: string; baseline: string; open: string[] };
  "block.lifted": {
    grant: Grant;
    goal: string | null;
    frees: string[];
    /** The questioned or skipped gaps that it frees. */
    gaps?: string[] | undefined;
  };
  "mission.stopped": { reason?: string | undefined };
  "mission.resumed": { frees: string[]; reason?: string | undefined };
  "review.accepted": { criterion: string; reason?: string | undefined; sprints?: number | undefined };
  "review.rejected": { criterion: string; reason?: string | undefined };
  "proposal.accepted": {
    sprint: string;
    reason?: string | undefined;
    /** It withdraws a rejection that had yet to be carried out. */
    overrules?: boolean | undefined;
  };
  "proposal.rejected": { sprint: string; reason?: string | undefined };
  "proposal.reverted": {
    sprint: string;
    /** Absent if the branch no longer held the change. */
    commit?: string | undefined;
    pins?: MovedPins | undefined;
    /** No commit could take it back, so that is left to a sprint. */
    conflicts?: string[] | undefined;
  };
  "hint.given": { text: string; gap?: string | undefined };
  "hints.cleared": {
    hints: string[];
    /** The sprints whose lessons go too. */
    learned?: string[] | undefined;
  };
  "environment.failed": {
    /** What failed in each try on the last commit that worked. */
    tries: Failures[];
    commit?: string | undefined;
    /** What failed in all of them. */
    failing: Failures;
    output?: string | undefined;
    /** The run had begun no sprint. */
    atStart?: boolean | undefined;
    /** It is waited for no longer. */
    blocks?: boolean | undefined;
  };
  "environment.recovered": { tries: Failures[]; commit?: string | undefined };
  "gap.skipped": { gap: string };
  "sprint.waiting": { sprint: string; reason: string; files?: string[] | undefined };
};

/** The event types that only a gate may write. */
export type EventType = keyof DataByType;
/** The `data` of an event type. */
export type EventData<Type extends EventType> = DataByType[Type];
