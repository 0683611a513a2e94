import { policyOf } from "./approval.ts";
import { type Problem, problem } from "./problem.ts";
import type { MissionState, OpenSprint } from "./state.ts";
import { after, earlier, hasReached } from "./time.ts";
import { shortId } from "./words.ts";

const LONGEST_GRACE_MS = 10_000;
const GRACE_SHARE = 0.1;

/** One that waits to land doesn't expire, nor one that a live runner is seeing to. */
export function expiredSprint(
  state: MissionState,
  now: string,
  attended: readonly string[] = [],
): OpenSprint | undefined {
  return state.sprints.find(
    ({ id, expires, waiting }) => !waiting && !attended.includes(id) && hasReached(now, expires),
  );
}

export function freeSlots(state: MissionState): number {
  return policyOf(state).parallel - state.sprints.length;
}

export function openSprintProblem({ sprints: [open] }: MissionState): Problem | undefined {
  return open && problem("sprint-open", `Sprint ${shortId(open.id)} is open until ${open.expires}.`, closeHint(open));
}

/** A runner closes its own sprint. Closing it by hand would lose the agent's note and cost. */
export function closeHint({ owner }: OpenSprint): string {
  return owner === undefined ? "mission sprint close" : "mission stop";
}

/** When an agent must be done: by the budget's deadline, and early enough to be ended before its sprint expires. */
export function workEnds(state: MissionState, { ts, expires }: Pick<OpenSprint, "ts" | "expires">): string {
  const grace = Math.min(LONGEST_GRACE_MS, (Date.parse(expires) - Date.parse(ts)) * GRACE_SHARE);
  return earlier(after(expires, -grace), state.approval?.mission.budget.deadline);
}
