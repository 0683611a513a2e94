import { Immer } from "immer";

// Freezing would reach into the caller's events, parts of which a state shares.
const immer = new Immer({ autoFreeze: false });

/** The one way to copy a state: as `change` leaves it, sharing all that it didn't touch. The original stays as it is. */
export function updated<State>(state: State, change: (draft: State) => void): State {
  return immer.produce(state, (draft) => void change(draft as State));
}
