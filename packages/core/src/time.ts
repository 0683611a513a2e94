import parseDuration from "parse-duration";

/** A mission asks for its `sprintTimeout` at every sprint, and parsing that is slow. */
let last = { duration: "", ms: 0 };

export function durationMs(duration: string): number {
  if (duration !== last.duration) last = { duration, ms: parseDuration(duration) ?? 0 };
  return last.ms;
}

export function after(instant: string, ms: number): string {
  return new Date(Date.parse(instant) + ms).toISOString();
}

export function hasReached(now: string, instant: string): boolean {
  return Date.parse(now) >= Date.parse(instant);
}

export function earlier(one: string, other: string | undefined): string {
  return other !== undefined && hasReached(one, other) ? other : one;
}

export function later(one: string, other: string | null): string {
  return other === null || hasReached(one, other) ? one : other;
}
