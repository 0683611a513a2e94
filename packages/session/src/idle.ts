import type { StandingGoal } from "./state.ts";

export const IDLE_CONTINUATIONS = 3;
const MINUTE_MS = 60_000;

/** What the agent did in the turn that is ending. */
export interface Work {
  /** The size of the session's file of tool calls, which grows with each. */
  callsOffset: number;
  changedFiles: boolean;
}

/** Why one more continuation would only burn a turn, if it would. */
export function idleReason({ continuations }: StandingGoal, work: Work, now: string): string | undefined {
  const [first, ...later] = continuations;
  const last = later.at(-1);
  if (!first || !last || continuations.length < IDLE_CONTINUATIONS) return undefined;
  if (work.callsOffset === first.callsOffset)
    return "The agent is only talking: three continuations in a row had no tool call.";
  const isQuick = isWithinAMinute(first.at, last.at) && isWithinAMinute(last.at, now);
  return isQuick && ![...later, work].some(({ changedFiles }) => changedFiles)
    ? "The agent seems to be polling: three continuations came within a minute, and no file changed."
    : undefined;
}

function isWithinAMinute(earlier: string, later: string): boolean {
  return Date.parse(later) - Date.parse(earlier) <= MINUTE_MS;
}
