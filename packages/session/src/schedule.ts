import { segmentEnd, segmentStart, type Zone } from "./clock.ts";
import type { Coverage, SessionState } from "./state.ts";

// Finds the retro that is due. A schedule cuts the clock into segments of its interval, and is due once a segment that
// it has not covered has ended with a tool call in it. Where several are due together, the longest answers for all.

export interface Schedule {
  name: string;
  intervalMs: number;
  /** The path of the text to send. */
  prompt?: string | undefined;
}

export interface ToolCall {
  at: number;
  tool: string;
  intent?: string | undefined;
  /** Where the next call begins in the session's file of them. */
  end: number;
}

/** The session's tool calls from a place in their file, read only as far as they are taken. */
export type CallsFrom = (offset: number) => Iterable<ToolCall>;

export interface Segment {
  schedule: Schedule;
  from: number;
  to: number;
  calls: ToolCall[];
}

export interface DueRetro extends Segment {
  /** Every schedule that it answers for: its own, and the shorter ones that were due with it. */
  covered: Coverage[];
}

export const MINI: Schedule = { name: "mini", intervalMs: 600_000 };
export const DEFAULT_SCHEDULES: Schedule[] = [MINI, { name: "hourly", intervalMs: 3_600_000 }];

export function schedulesOf(state: SessionState, listed: Schedule[] | undefined): Schedule[] {
  if (state.closed) return [];
  return listed ?? (state.goal?.state === "active" ? DEFAULT_SCHEDULES : []);
}

/** Whether a hook notes this session's tool calls. An active goal needs them even with retros off, to tell work from talk. */
export function isWatched(state: SessionState, listed: Schedule[] | undefined): boolean {
  return state.goal?.state === "active" || schedulesOf(state, listed).length > 0;
}

/** While nothing is due it looks at one call for each schedule, however many there are. Calls before `since` are passed over. */
export function dueRetro(
  state: SessionState,
  schedules: Schedule[],
  callsFrom: CallsFrom,
  now: number,
  zone: Zone,
  since = Number.NEGATIVE_INFINITY,
): DueRetro | undefined {
  const due = schedules
    .flatMap((schedule) => unreported(state, schedule, callsFrom, now, zone, since) ?? [])
    .sort((one, other) => other.schedule.intervalMs - one.schedule.intervalMs);
  const [longest] = due;
  return longest && { ...longest, covered: due.flatMap(({ covered }) => covered) };
}

/** One segment, or several as one if their boundaries passed while nobody asked. */
function unreported(
  state: SessionState,
  schedule: Schedule,
  callsFrom: CallsFrom,
  now: number,
  zone: Zone,
  since: number,
): DueRetro | undefined {
  const { name, intervalMs } = schedule;
  const covered = state.covered.find((coverage) => coverage.name === name);
  const reached = covered ? Date.parse(covered.to) : Number.NEGATIVE_INFINITY;
  const boundary = segmentStart(now, intervalMs, zone);
  const first = Math.max(reached, since);
  if (boundary <= first) return undefined;
  const calls: ToolCall[] = [];
  let [earliest, latest, callsOffset] = [boundary, reached, covered?.callsOffset ?? 0];
  for (const call of callsFrom(callsOffset)) {
    // One from the future was noted before the clock was set back, and must not hold up those after it.
    if (call.at >= boundary && call.at <= now) break;
    if (call.at < first || call.at > now) continue;
    calls.push(call);
    [earliest, latest, callsOffset] = [Math.min(earliest, call.at), Math.max(latest, call.at), call.end];
  }
  if (calls.length === 0) return undefined;
  const from = Math.max(reached, segmentStart(earliest, intervalMs, zone));
  const to = segmentEnd(latest, intervalMs, zone);
  return { schedule, from, to, calls, covered: [{ name, to: new Date(to).toISOString(), callsOffset }] };
}

/** The full retro takes the place of the mini that follows a DRIFTED. */
export function retroName(state: SessionState, { name }: Schedule): string {
  return name === MINI.name && state.owesFullRetro ? "full" : name;
}
