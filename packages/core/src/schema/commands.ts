import * as z from "zod/mini";
import { type CheckReview, checkReview, type MovedPins, movedPins } from "./check-change.ts";
import { type Failures, failures, furtherReadings, ignoreRules, pins, type Result } from "./events.ts";
import { amount, count, filledText, names, optionalText, positiveCount, typedInstant, type Usage } from "./fields.ts";
import { type Finding, finding } from "./finding.ts";
import type { WrittenMission } from "./written-mission.ts";

/** An id, or a unique suffix of one. Left out, it means the current one. */
const reference = optionalText;
const flag = z.optional(z.boolean());

const reading = z.object({
  criterion: z.string(),
  passed: flag,
  value: z.optional(z.number("must be a finite number")),
  cause: optionalText,
  flaky: flag,
  lost: z.optional(names),
  standing: flag,
  ...furtherReadings,
});

const usage = z.optional(z.strictObject({ usd: z.optional(amount), tokens: z.optional(count) }));

const approval = {
  by: filledText,
  // The gate checks it, so that a mistake is `mission-invalid` wherever the mission came from.
  mission: z.custom<WrittenMission>(),
  reason: optionalText,
  file: optionalText,
  pins: z.optional(pins),
  ignoreRules: z.optional(ignoreRules),
  changedPins: z.optional(names),
  resetBudget: flag,
  commit: optionalText,
};

/** The fields of each command, beside its `type`. */
export const commandFields = {
  approve: approval,
  newBaseline: approval,
  assess: {
    results: z.optional(z.array(reading)),
    baseline: reference,
    seen: z.optional(count),
    changedPins: z.optional(names),
    unpinned: z.optional(names),
    tree: optionalText,
    commit: optionalText,
    supplied: flag,
    setupFailed: flag,
    hookAccepts: flag,
    hookRefusal: optionalText,
    confirm: flag,
    final: flag,
    sandbox: flag,
    usage,
  },
  evaluate: { state: reference, goal: z.nullish(z.string()) },
  deriveGoal: { eval: reference, top: z.optional(positiveCount), pick: z.optional(names), by: z.optional(filledText) },
  createIntents: { goal: reference },
  newIntent: { goal: reference, gap: z.string(), target: optionalText, reason: optionalText },
  startSprint: {
    goal: reference,
    gap: optionalText,
    intent: reference,
    plan: optionalText,
    owner: optionalText,
  },
  skipSprint: { goal: reference, gap: optionalText, intent: reference },
  closeSprint: {
    sprint: reference,
    outcome: z.optional(z.enum(["done", "failed", "aborted"])),
    note: optionalText,
    usage,
    commits: z.optional(names),
    retryAt: z.optional(typedInstant),
    findings: z.optional(z.array(finding)),
    results: z.optional(z.array(reading)),
    candidate: optionalText,
    landed: flag,
    sandbox: flag,
    interrupted: flag,
    unfinished: flag,
    question: optionalText,
    changedFiles: flag,
    learned: z.optional(names),
    proposal: optionalText,
    checks: z.optional(checkReview),
    pins: z.optional(movedPins),
  },
  closeGoal: { goal: reference, eval: reference },
  retireGoal: { goal: reference, eval: reference },
  lift: { by: filledText, goal: reference },
  stop: { by: z.optional(filledText), reason: optionalText },
  resume: { by: filledText, reason: optionalText },
  accept: { by: filledText, criterion: optionalText, sprint: reference, all: flag, reason: optionalText },
  reject: { by: filledText, criterion: optionalText, sprint: reference, reason: optionalText },
  revertProposal: {
    sprint: z.string(),
    commit: optionalText,
    pins: z.optional(movedPins),
    conflicts: z.optional(names),
  },
  emit: { event: z.string(), data: z.optional(z.unknown()), by: z.optional(filledText) },
  hint: { by: filledText, text: filledText, gap: optionalText },
  clearHints: { by: filledText },
  skipGap: { by: filledText, gap: z.string() },
  tryEnvironment: { tries: z.array(failures), commit: optionalText, output: optionalText, atStart: flag },
  waitToLand: { sprint: z.string(), reason: filledText, files: z.optional(names) },
};

/** One criterion's measurement. Where it has a `value` and the criterion a target, those decide `passed`. */
export type Reading = Omit<Result, "passed"> & { passed?: boolean | undefined };

type ApprovalFields = {
  by: string;
  mission: WrittenMission;
  reason?: string | undefined;
  file?: string | undefined;
  pins?: Record<string, string> | undefined;
  ignoreRules?: Record<string, string> | undefined;
  changedPins?: string[] | undefined;
  resetBudget?: boolean | undefined;
  commit?: string | undefined;
};

type AnswerFields = {
  by: string;
  /** A review criterion. If no criterion has this id, it is tried as a sprint's. */
  criterion?: string | undefined;
  /** The sprint that made a proposal. */
  sprint?: string | undefined;
  reason?: string | undefined;
};

type FieldsByType = {
  approve: ApprovalFields;
  newBaseline: ApprovalFields;
  assess: {
    results?: Reading[] | undefined;
    baseline?: string | undefined;
    seen?: number | undefined;
    changedPins?: string[] | undefined;
    unpinned?: string[] | undefined;
    tree?: string | undefined;
    commit?: string | undefined;
    supplied?: boolean | undefined;
    setupFailed?: boolean | undefined;
    hookAccepts?: boolean | undefined;
    hookRefusal?: string | undefined;
    /** Tick sets it when the report must be measured from nothing. The gate decides for itself. */
    confirm?: boolean | undefined;
    /** Tick sets it when the tuning is over. */
    final?: boolean | undefined;
    sandbox?: boolean | undefined;
    usage?: Usage | undefined;
  };
  evaluate: { state?: string | undefined; goal?: string | null | undefined };
  deriveGoal: {
    eval?: string | undefined;
    top?: number | undefined;
    pick?: string[] | undefined;
    by?: string | undefined;
  };
  createIntents: { goal?: string | undefined };
  newIntent: { goal?: string | undefined; gap: string; target?: string | undefined; reason?: string | undefined };
  startSprint: {
    goal?: string | undefined;
    gap?: string | undefined;
    intent?: string | undefined;
    plan?: string | undefined;
    owner?: string | undefined;
  };
  skipSprint: { goal?: string | undefined; gap?: string | undefined; intent?: string | undefined };
  closeSprint: {
    sprint?: string | undefined;
    outcome?: "done" | "failed" | "aborted" | undefined;
    note?: string | undefined;
    usage?: Usage | undefined;
    commits?: string[] | undefined;
    retryAt?: string | undefined;
    findings?: Finding[] | undefined;
    results?: Reading[] | undefined;
    candidate?: string | undefined;
    landed?: boolean | undefined;
    sandbox?: boolean | undefined;
    interrupted?: boolean | undefined;
    unfinished?: boolean | undefined;
    question?: string | undefined;
    changedFiles?: boolean | undefined;
    learned?: string[] | undefined;
    proposal?: string | undefined;
    checks?: CheckReview | undefined;
    pins?: MovedPins | undefined;
  };
  closeGoal: { goal?: string | undefined; eval?: string | undefined };
  retireGoal: { goal?: string | undefined; eval?: string | undefined };
  lift: { by: string; goal?: string | undefined };
  stop: { by?: string | undefined; reason?: string | undefined };
  resume: { by: string; reason?: string | undefined };
  accept: AnswerFields & { /** Every proposal that waits. */ all?: boolean | undefined };
  reject: AnswerFields;
  revertProposal: {
    sprint: string;
    commit?: string | undefined;
    pins?: MovedPins | undefined;
    conflicts?: string[] | undefined;
  };
  emit: { event: string; data?: unknown; by?: string | undefined };
  hint: { by: string; text: string; gap?: string | undefined };
  clearHints: { by: string };
  skipGap: { by: string; gap: string };
  tryEnvironment: {
    tries: Failures[];
    commit?: string | undefined;
    output?: string | undefined;
    atStart?: boolean | undefined;
  };
  waitToLand: { sprint: string; reason: string; files?: string[] | undefined };
};

/** The `type` of any command. */
export type CommandType = keyof FieldsByType;
/** The command of one type. */
export type CommandOf<Type extends CommandType> = Type extends unknown ? { type: Type } & FieldsByType[Type] : never;
/** A request to change the mission. A gate turns it into events or refuses it. */
export type Command = CommandOf<CommandType>;
