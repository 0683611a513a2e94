import type { Unchained } from "@mission-ledger/core/event";
import { count, filledText, instant, names, optionalText, positiveCount } from "@mission-ledger/core/schema/fields";
import * as z from "zod/mini";
import { contractEventData } from "./intent/contract-events.ts";
import type { ContractEvent } from "./intent/contracts.ts";
import { OUTCOMES, VERDICTS } from "./state.ts";

const nothing = z.object({});
const reasoned = z.object({ reason: z.string() });

const ownEventData = {
  "session.opened": z.object({ id: z.string() }),
  "session.attached": z.object({ host: z.string(), transcript: optionalText }),
  "session.left": nothing,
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
  }),
  "goal.cleared": z.object({ movedTo: optionalText }),
  "goal.paused": reasoned,
  "goal.resumed": nothing,
  "goal.expired": reasoned,
  "goal.judged": z.object({
    verdict: z.enum(["done", "not-done", "blocked", "failed"]),
    by: z.enum(["agent", "checks", "command"]),
    /** The agent said done, where the user's judge command would have been asked. */
    overJudge: z.optional(z.boolean()),
    reason: z.string(),
  }),
  "turn.counted": nothing,
  "turn.continued": z.object({ callsOffset: count, tree: optionalText, changedFiles: z.boolean() }),
  "turn.ended": nothing,
  "retro.fired": z.object({
    name: z.string(),
    from: instant,
    to: instant,
    calls: count,
    covered: z.array(z.object({ name: z.string(), to: instant, callsOffset: count })),
  }),
  "retro.answered": z.object({ verdict: z.enum(VERDICTS), cause: optionalText, next: optionalText }),
};

/** The `data` schema of each type in a session's ledger. */
export const sessionEventData = { ...ownEventData, ...contractEventData };

export type OwnEventType = keyof typeof ownEventData;
export type DataOf<Type extends OwnEventType> = z.infer<(typeof ownEventData)[Type]>;
export type OwnEvent = { [Type in OwnEventType]: Unchained<Type, DataOf<Type>> }[OwnEventType];
export type SessionEvent = OwnEvent | ContractEvent;
