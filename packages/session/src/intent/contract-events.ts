import { id, instant, names, optionalText } from "@mission-ledger/core/schema/fields";
import * as z from "zod/mini";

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
export const contractEventData = {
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
