import { sampleOf } from "@mission-ledger/core/sample";
import type { Result } from "@mission-ledger/core/schema/events";
import { counted } from "@mission-ledger/core/words";

/** What a result rests on, where that is more than one reading. */
export interface Readings {
  /** How many readings of a number, runs of a check, or answers of a judge. */
  count: number;
  /** A number's standard deviation. Its value is the mean. */
  spread?: number;
  /** How many of a check's runs failed. */
  failures?: number;
  /** How many of a judge's answers were no. */
  noes?: number;
}

export function readingsOf({ values, runs, failures = 0, votes }: Partial<Result> = {}): Readings | undefined {
  if (values) return { count: values.length, spread: sampleOf(values).spread };
  if (votes) return { count: votes.length, noes: votes.filter((isYes) => !isYes).length };
  return runs === undefined ? undefined : { count: runs, failures };
}

/** A few words for a table. An exact number needs none. */
export function readingsText(readings: Readings | undefined): string {
  if (!readings || readings.spread === 0) return "";
  const { count, spread, failures, noes } = readings;
  if (spread !== undefined) return `${count} readings ±${Number(spread.toPrecision(2))}`;
  if (noes !== undefined) return `${count - noes} yes, ${noes} no`;
  return failures ? `failed ${failures} of ${count} runs` : counted(count, "run");
}

/** `(−73%)`, or nothing where a share would mislead. */
export function changeText(first: number, now: number): string {
  const percent = (100 * (now - first)) / Math.abs(first);
  if (percent === 0 || !Number.isFinite(percent)) return "";
  const size = Math.abs(percent);
  // Rounded to a whole number, 99.7% would say that nothing is left.
  const shown =
    size < 1 ? Number(size.toPrecision(1)) : size >= 99.5 && size < 100 ? Math.floor(size * 10) / 10 : Math.round(size);
  return `(${percent < 0 ? "−" : "+"}${shown}%)`;
}
