import type { Unchained } from "@mission-ledger/core/event";
import { count, filledText, id, instant, names, optionalText, positiveCount } from "@mission-ledger/core/schema/fields";
import * as z from "zod/mini";

export const VERDICTS = ["on-track", "drifted", "done"] as const;
export const OUTCOMES = ["achieved", "partial", "missed", "superseded"] as const;

const text = z.nullable(z.string());
const share = z.nullable(z.number().check(z.gte(0), z.lte(1)));
const dimension = z.object({ score: share, evidence: z.string() });

const intent = z.object({
  session_id: z.string(),
  created_at: instant,
  harness: text,
  tier: z.nullable(z.union([z.number(), z.string()])),
  task_id: text,
  category: text,
  target: text,
  reason: text,
  diversity_available: z.array(z.unknown()),
  warnings: z.array(z.unknown()),
});

const outcome = z.object({
  state: z.enum(["completed_full", "completed_partial", "blocked", "noop", "no_journal"]),
  description: text,
  task_state_change: text,
  deliverable_paths: names,
  lessons_updated: names,
  grade: share,
  pivoted: z.boolean(),
  dimensions: z.object({
    task: dimension,
    category: dimension,
    completion: dimension,
    commits: dimension,
    route: dimension,
  }),
});

/** The `data` of each event that concerns a contract. */
const contractEventData = {
  "contract.opened": z.object({ origin: z.enum(["declared", "goal"]), intent, head: optionalText }),
  "contract.scored": z.object({ contract: id, outcome, journal: optionalText }),
};

/** One scored contract, as much of it as `stats` needs. */
export const grade = z.object({
  ...z.pick(intent, { session_id: true, created_at: true, task_id: true, category: true }).shape,
  ...z.pick(outcome, { state: true, grade: true, pivoted: true }).shape,
});

export type Grade = z.infer<typeof grade>;
/** What a session means to do. */
export type Intent = z.infer<typeof intent>;
/** How the work compared with the intent. */
export type ContractOutcome = z.infer<typeof outcome>;
/** One part of a grade. Its score is null where there was no evidence. */
export type Dimension = z.infer<typeof dimension>;
export type ContractEventType = keyof typeof contractEventData;
export type ContractEventData<Type extends ContractEventType> = z.infer<(typeof contractEventData)[Type]>;

const nothing = z.object({});

const ownEventData = {
  "session.opened": z.object({ id: z.string() }),
  "session.attached": z.object({ host: z.string(), transcript: optionalText }),
  "session.left": z.object({ reason: optionalText }),
  "session.closed": z.object({ outcome: z.enum(OUTCOMES), note: optionalText }),
  "goal.set": z.object({
    text: filledText,
    maxTurns: positiveCount,
    checks: names,
    scope: names,
    constraint: optionalText,
    context: optionalText,
    deadline: z.optional(instant),
    /** Only if it began elsewhere and was adopted. */
    startedAt: z.optional(instant),
    /** The sessions that had it before. */
    movedFrom: z.optional(names),
    /** The hook set it from the person's prompt. */
    typed: z.optional(z.boolean()),
  }),
  "checks.inconclusive": nothing,
  "goal.continued": nothing,
  "goal.cleared": z.object({ movedTo: optionalText }),
  "goal.paused": z.object({ reason: z.string(), cause: z.optional(z.enum(["interrupt", "error"])) }),
  "goal.resumed": nothing,
  "goal.expired": z.object({ reason: z.string() }),
  "goal.judged": z.object({
    verdict: z.enum(["done", "not-done", "blocked", "failed"]),
    by: z.enum(["agent", "checks", "command"]),
    /** The agent said done, where the user's judge command would have been asked. */
    overJudge: z.optional(z.boolean()),
    reason: z.string(),
  }),
  "turn.counted": nothing,
  "turn.continued": z.object({ callsOffset: count, tree: optionalText, changedFiles: z.boolean() }),
  "turn.ended": z.object({ waiting: z.optional(z.object({ for: z.enum(["job", "answer"]), detail: z.string() })) }),
  /** Of a drift, in the middle of a turn. */
  "person.told": nothing,
  "retro.fired": z.object({
    name: z.string(),
    from: instant,
    to: instant,
    calls: count,
    covered: z.array(z.object({ name: z.string(), to: instant, callsOffset: count })),
  }),
  "retro.answered": z.object({
    verdict: z.enum(VERDICTS),
    cause: optionalText,
    next: optionalText,
    tree: optionalText,
  }),
};

/** The `data` schema of each type in a session's ledger. */
export const sessionEventData = { ...ownEventData, ...contractEventData };

export type OwnEventType = keyof typeof ownEventData;
export type DataOf<Type extends OwnEventType> = z.infer<(typeof ownEventData)[Type]>;
export type OwnEvent = { [Type in OwnEventType]: Unchained<Type, DataOf<Type>> }[OwnEventType];
export type SessionEvent = OwnEvent | ContractEvent;

export type ContractEvent = {
  [Type in ContractEventType]: Unchained<Type, ContractEventData<Type>>;
}[ContractEventType];
