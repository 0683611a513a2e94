import { foldOrder, isKnownFormat, isUsersOwn, type MissionEvent } from "../event.ts";
import { problem, RefusalError } from "../problem.ts";
import { eventData } from "../schema/events.ts";
import { initialState, type MissionState } from "../state.ts";
import { copyOfState } from "../updated.ts";
import { apply } from "./apply.ts";

/**
 * The state after some events. They may come in any order, and a repeated one counts once. To go on from an earlier
 * result, pass it as `from` with the events that follow it; it is left unchanged. Throws at an event from a newer
 * release, since a state that left it out could be wrong.
 */
export function fold(events: Iterable<MissionEvent>, from: MissionState = initialState()): MissionState {
  const ordered = [...events].sort(foldOrder);
  const newer = ordered.find(needsUpgrade);
  if (newer) {
    throw new RefusalError(problem("upgrade", `Event ${newer.id} is from a newer release. Upgrade mission-ledger.`));
  }
  const state = copyOfState(from);
  let last: MissionEvent | undefined;
  for (const event of ordered) {
    if (!last || foldOrder(last, event) !== 0) apply(state, event);
    last = event;
  }
  return state;
}

function needsUpgrade(event: MissionEvent): boolean {
  const { type, ignorable } = event;
  return !ignorable && !(isKnownFormat(event) && (isUsersOwn(type) || Object.hasOwn(eventData, type)));
}
