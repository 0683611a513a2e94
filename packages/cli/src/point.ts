import { isDuration, readInstant } from "@mission-ledger/core/schema/typed-time";
import { after, durationMs } from "@mission-ledger/core/time";
import type { Point } from "@mission-ledger/views/history/moment";
import { type Call, UsageError } from "./call.ts";

/** An option that names a place in the ledger: a seq, a time, or a length of time before now. */
export function pointOf(call: Call, option: string): Point | undefined {
  const text = call.text(option)?.trim();
  if (text === undefined) return undefined;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  const instant = isDuration(text) ? after(call.now(), -durationMs(text)) : readInstant(text);
  if (instant !== undefined) return instant;
  throw new UsageError(
    `--${option} takes a seq, a date and time with its zone (2027-01-31T08:00:00Z) or a time ago (8h), not "${text}".`,
  );
}
