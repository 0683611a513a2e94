const DAY_MS = 86_400_000;

/** How far the local clock is ahead of UTC at an instant. Both are in milliseconds. */
export type Zone = (instant: number) => number;

/** The clock starts over at midnight, so an interval that doesn't divide a day ends it with a short segment. */
function floorOnClock(local: number, interval: number): number {
  const midnight = interval > DAY_MS ? 0 : Math.floor(local / DAY_MS) * DAY_MS;
  return midnight + Math.floor((local - midnight) / interval) * interval;
}

function nextOnClock(local: number, interval: number): number {
  const next = floorOnClock(local, interval) + interval;
  return interval > DAY_MS ? next : Math.min(next, floorOnClock(local, DAY_MS) + DAY_MS);
}

/** The instant at which the clocks changed, between two that have different offsets. */
function changeBetween(earlier: number, later: number, zone: Zone): number {
  let [before, after] = [earlier, later];
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (zone(middle) === zone(earlier)) before = middle;
    else after = middle;
  }
  return after;
}

/** The last boundary at or before an instant. A boundary that the clocks jump over falls on the jump. */
export function segmentStart(instant: number, interval: number, zone: Zone): number {
  const onClock = (at: number): number => floorOnClock(at + zone(at), interval);
  const start = onClock(instant) - zone(instant);
  if (zone(start) === zone(instant)) return start;
  const change = changeBetween(start, instant, zone);
  return onClock(change) > onClock(change - 1) ? change : segmentStart(change - 1, interval, zone);
}

/** The first boundary after an instant. */
export function segmentEnd(instant: number, interval: number, zone: Zone): number {
  const end = nextOnClock(instant + zone(instant), interval) - zone(instant);
  if (zone(end) === zone(instant)) return end;
  const change = changeBetween(instant, end, zone);
  return segmentStart(change, interval, zone) === change ? change : segmentEnd(change, interval, zone);
}

/** The next instant at which the local clock shows this many milliseconds after midnight. */
export function nextTimeOfDay(instant: number, sinceMidnight: number, zone: Zone): number {
  const local = instant + zone(instant);
  const today = floorOnClock(local, DAY_MS) + sinceMidnight;
  return instantOf(today > local ? today : today + DAY_MS, zone);
}

/** The instant at which the local clock shows what a clock in UTC shows at `local`. */
export function instantOf(local: number, zone: Zone): number {
  return local - zone(local - zone(local));
}

/** As `2027-01-04 13:02:59`. */
export function localTime(instant: number, zone: Zone): string {
  return new Date(instant + zone(instant)).toISOString().slice(0, 19).replace("T", " ");
}

/** As `2027-01-04 13:02`. */
export function localMinute(instant: string, zone: Zone): string {
  return localTime(Date.parse(instant), zone).slice(0, 16);
}

/** As `01:30 PM`. */
export function twelveHour(instant: number, zone: Zone): string {
  const time = localTime(instant, zone);
  const hour = Number(time.slice(11, 13));
  return `${String(hour % 12 || 12).padStart(2, "0")}${time.slice(13, 16)} ${hour < 12 ? "AM" : "PM"}`;
}

export function lengthText(ms: number): string {
  return ms < 60_000 ? `${Math.round(ms / 1000)}s` : `${Math.round(ms / 60_000)}min`;
}
