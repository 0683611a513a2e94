import type { EventOf } from "../event.ts";
import type { MissionState } from "../state.ts";

export function recordLanding(state: MissionState, { data }: EventOf<"sprint.closed">): void {
  const commit = data.landed ? data.commits?.at(-1) : undefined;
  if (commit !== undefined) state.landed = { commit, sprint: data.sprint };
}

/** A person who sets a baseline, or has a proposal taken back, says that the work goes on from that commit. */
export function goOnFrom(
  state: MissionState,
  { data: { commit } }: EventOf<"baseline.set" | "proposal.reverted">,
): void {
  if (state.landed && commit !== undefined) state.landed = { commit };
}
