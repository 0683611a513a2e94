import { Immer } from "immer";
import { apply } from "./apply.ts";
import { foldOrder, type MissionEvent } from "./event.ts";
import { initialState, type MissionState } from "./state.ts";

// Freezing would reach into the caller's events, parts of which the state shares.
const immer = new Immer({ autoFreeze: false });

/**
 * The state after some events. They may come in any order, and a repeated one counts once. To go on from an earlier
 * result, pass it as `from` with the events that follow it; it is left unchanged.
 */
export function fold(events: Iterable<MissionEvent>, from: MissionState = initialState()): MissionState {
  const ordered = [...events].sort(foldOrder);
  return immer.produce(from, (draft: MissionState): void => {
    let last: MissionEvent | undefined;
    for (const event of ordered) {
      if (!last || foldOrder(last, event) !== 0) apply(draft, event);
      last = event;
    }
  });
}
