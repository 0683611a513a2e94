import type { EventOf } from "../event.ts";
import { MAX_HINTS } from "../limits.ts";
import type { MissionState } from "../state.ts";
import { recorded } from "./recorded.ts";

export function hintGiven(state: MissionState, event: EventOf<"hint.given">): void {
  state.hints = [...(state.hints ?? []), recorded(event)].slice(-MAX_HINTS);
}

export function gapSkipped(state: MissionState, { data: { gap } }: EventOf<"gap.skipped">): void {
  if (state.baseline?.criteria.some(({ id }) => id === gap))
    state.skipped = [...new Set([...(state.skipped ?? []), gap])];
}
