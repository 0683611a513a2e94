import parseDuration from "parse-duration";

export function durationMs(duration: string): number {
  return parseDuration(duration) ?? 0;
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
