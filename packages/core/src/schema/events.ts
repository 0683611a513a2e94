import * as z from "zod/mini";
import { count, id, instant, names, optionalText, positiveCount, usage } from "./fields.ts";
import { finding } from "./finding.ts";
import { criterion, mission, protection } from "./mission.ts";

const ids = z.array(id);
const flag = z.optional(z.boolean());

export const pins = z.record(z.string(), z.string());
/** The text of each `.gitignore` that bore on the protected files, by its folder. */
export const ignoreRules = z.record(z.string(), z.string());

const result = z.object({
  criterion: z.string(),
  passed: z.boolean(),
  value: z.optional(z.number()),
  cause: optionalText,
  flaky: flag,
  /** With `junit`: some of the tests that pass on the tip, and fail or are gone here. */
  lost: z.optional(names),
  /** With `judge`: nobody was asked this time, and the last verdict stands. */
  standing: flag,
});
const gap = z.object({ id: z.string(), kind: z.enum(["open", "regression"]) });
const outcome = z.enum(["done", "failed", "skipped", "aborted"]);
const grant = z.enum(["GOALS", "SPRINTS"]);

/** The `data` of each gate-owned type. */
export const eventData = {
  "baseline.set": z.object({
    version: positiveCount,
    criteria: z.array(criterion),
    protect: z.array(protection),
    pins,
    ignoreRules: z.optional(ignoreRules),
    /** In version 2, the commit that it was set at. Tests that passed there must go on running. */
    commit: optionalText,
  }),
  "mission.approved": z.object({
    mission,
    digest: z.string(),
    baseline: id,
    frees: ids,
    reason: optionalText,
    file: optionalText,
    /** Version 2 counts spending on, unless this is set. */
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
    /** The mission protects files, and whoever measured did not compare them with their pins. */
    pinsUnchecked: flag,
    /** It followed a fresh report in which everything passed. */
    confirm: flag,
    /** What judges cost. */
    usage: z.optional(usage),
  }),
  "eval.made": z.object({ state: id, baseline: id, goal: z.nullable(id), met: z.boolean(), gaps: z.array(gap) }),
  "goal.derived": z.object({
    eval: id,
    baseline: id,
    gaps: names,
    /** The retired goals whose holds end here, as a new round begins. */
    frees: z.optional(ids),
  }),
  "intent.created": z.object({ goal: id, gap: z.string(), target: z.string(), reason: z.string(), extra: flag }),
  "plan.created": z.object({
    intent: id,
    expires: instant,
    plan: optionalText,
    owner: optionalText,
    /** Which of the mission's agents, counted from 0. */
    agent: z.optional(count),
    /** Its share of the budget. */
    usd: z.optional(z.number()),
    /** How many sprints its workspace holds at once, if that is fewer than `policy.parallel`. */
    slots: z.optional(positiveCount),
  }),
  "sprint.closed": z.object({
    sprint: id,
    outcome,
    note: optionalText,
    usage: z.optional(usage),
    commits: z.optional(names),
    retryAt: z.optional(instant),
    findings: z.optional(z.array(finding)),
    /** What its work measured, whether or not it was kept. */
    results: z.optional(z.array(result)),
    /** The id of the commit that holds its work. */
    candidate: optionalText,
    landed: flag,
    interrupted: flag,
    unfinished: flag,
    question: optionalText,
  }),
  "goal.met": z.object({ goal: id, eval: id }),
  "goal.retired": z.object({ goal: id, eval: id, state: id, baseline: id, open: names }),
  "block.lifted": z.object({
    grant,
    goal: z.nullable(id),
    frees: ids,
    /** The questioned or skipped gaps that it frees. */
    gaps: z.optional(names),
  }),
  "mission.stopped": z.object({ reason: optionalText }),
  "mission.resumed": z.object({ frees: ids, reason: optionalText }),
  "review.accepted": z.object({ criterion: z.string(), reason: optionalText, sprints: z.optional(count) }),
  "review.rejected": z.object({ criterion: z.string(), reason: optionalText }),
  "hint.given": z.object({ text: z.string(), gap: optionalText }),
  "hints.cleared": z.object({ hints: ids }),
  "gap.skipped": z.object({ gap: z.string() }),
  "sprint.waiting": z.object({ sprint: id, reason: z.string(), files: z.optional(names) }),
};

/** One criterion's line in a report. */
export type Result = z.infer<typeof result>;
/** A failing criterion. It is a `regression` if it has passed on this baseline. */
export type Gap = z.infer<typeof gap>;
/** How a sprint ended. */
export type Outcome = z.infer<typeof outcome>;
/** What a person can lift a block with. */
export type Grant = z.infer<typeof grant>;
/** The event types that only a gate may write. */
export type EventType = keyof typeof eventData;
/** The `data` of an event type. */
export type EventData<Type extends EventType> = z.infer<(typeof eventData)[Type]>;
