import type { MissionState } from "./state.ts";

// Reducers change a state in place, so whoever keeps the old one hands them a copy. A state is small, bounded and plain
// JSON, and copying it by hand takes less time than `structuredClone`, or than tracking changes through proxies.

/** A state as `change` leaves it. The original stays as it is. */
export function updated<State>(state: State, change: (draft: State) => void): State {
  const draft = deepCopy(state);
  change(draft);
  return draft;
}

/** It shares the parts that reducers only ever replace whole, which are most of a state. */
export function copyOfState(state: MissionState): MissionState {
  const { approval, baseline, report, eval: made } = state;
  const copy = deepCopy<MissionState>({
    ...state,
    approval: null,
    baseline: null,
    report: null,
    eval: null,
    attempts: [],
  });
  return Object.assign(copy, { approval, baseline, report, eval: made, attempts: [...state.attempts] });
}

export function deepCopy<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(deepCopy) as Value;
  const copy = { ...value };
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = deepCopy(copy[key]);
  return copy;
}
