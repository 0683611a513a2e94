import { isDuration, readInstant } from "@mission-ledger/core/schema/typed-time";
import { durationMs } from "@mission-ledger/core/time";
import { instantOf, lengthText, localMinute, nextTimeOfDay, type Zone } from "./clock.ts";
import type { StandingGoal } from "./state.ts";

const HARD_DEADLINE =
  /(?<!\b(?:no|(?:not|without)(?: an?)?) )\bhard[\s_-]*deadline\b[\s:]*(?:(?:at|by|in|of|is)\s+)?(.*)$/is;
const NEXT_CLAUSE = /[,;(]| (?:or|and) /i;
const TIME_OF_DAY = /^(?:(\d{4})[-/](\d\d)[-/](\d\d)[T\s]+)?(\d\d?)(?:[:.h](\d\d)(?::\d\d)?)?\s*(?:([ap])\.?m)?$/i;

/** Undefined if the constraint names no hard deadline, and null if it names one that can't be read. */
export function deadlineOf(constraint: string, now: string, zone: Zone): string | null | undefined {
  const rest = HARD_DEADLINE.exec(constraint)?.[1];
  if (rest === undefined) return undefined;
  const [when = "", ...others] = rest.split(NEXT_CLAUSE).map((clause) => clause.trim().replace(/[.)]{1,3}$/, ""));
  // A length may follow. Anything else, such as "tomorrow", could change what the time means.
  if (others.some((clause) => clause !== "" && !isDuration(clause))) return null;
  if (isDuration(when)) return new Date(Date.parse(now) + durationMs(when)).toISOString();
  const instant = localInstant(when, Date.parse(now), zone);
  return instant === undefined ? (readInstant(when) ?? null) : new Date(instant).toISOString();
}

function localInstant(text: string, now: number, zone: Zone): number | undefined {
  const [, year, month, day, hours, minutes, half] = TIME_OF_DAY.exec(text) ?? [];
  // A bare 6 could be morning or evening.
  if (hours === undefined || (minutes === undefined && half === undefined)) return undefined;
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
  const sinceMidnight = (hour * 60 + Number(minutes ?? 0)) * 60_000;
  if (year === undefined) return nextTimeOfDay(now, sinceMidnight, zone);
  const midnight = readInstant(`${year}-${month}-${day}T00:00Z`);
  return midnight === undefined ? undefined : instantOf(Date.parse(midnight) + sinceMidnight, zone);
}

/** The share of the goal's constraint that is used. */
export function paceText({ constraint = "none", deadline, createdAt }: StandingGoal, now: number, zone: Zone): string {
  const started = Date.parse(createdAt);
  const used = Math.max(0, now - started);
  const length = constraint.trim().replace(/\s+/g, " ");
  const allowed =
    deadline === undefined ? (isDuration(length) ? durationMs(length) : 0) : Date.parse(deadline) - started;
  if (allowed <= 0) return `Pace: ${lengthText(used)} so far, with no time limit to measure it against.`;
  const left = used > allowed ? `${lengthText(used - allowed)} over` : `${lengthText(allowed - used)} left`;
  const until = deadline === undefined ? "" : ` Hard deadline: ${localMinute(deadline, zone)}.`;
  return `Pace: ${Math.round((used / allowed) * 100)}% of the constraint used (${lengthText(used)} of ${lengthText(allowed)}, ${left}).${until}`;
}
