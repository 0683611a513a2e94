import parseDuration from "parse-duration";

// The library skips words it doesn't know and reads a bare number as milliseconds, so the shape is checked first.
const DURATION = /^(?:\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?) ?)+$/i;
const LONGEST_DURATION_MS = 3650 * 24 * 3600 * 1000;
const INSTANT = /^(\d{4})[-/](\d\d)[-/](\d\d)[T ]+(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$/i;

export function isDuration(text: string): boolean {
  const ms = DURATION.test(text) ? (parseDuration(text) ?? 0) : 0;
  return ms >= 1 && ms <= LONGEST_DURATION_MS;
}

/** The ISO form, in UTC, of a date and time that names its zone. Without a zone it would differ between machines. */
export function readInstant(text: string): string | undefined {
  const [, year, month, day, hour = "", minute, seconds = "", zone] = INSTANT.exec(text.trim()) ?? [];
  if (zone === undefined) return undefined;
  const date = `${year}-${month}-${day}`;
  const offset = /^[+-]/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "Z";
  const instant = new Date(`${date}T${hour.padStart(2, "0")}:${minute}${seconds}${offset}`);
  // Date rolls 30 February over into March.
  const exists = !Number.isNaN(instant.getTime()) && new Date(date).toISOString().startsWith(date);
  return exists ? instant.toISOString() : undefined;
}
