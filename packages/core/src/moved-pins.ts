import type { MovedPins } from "./schema/check-change.ts";
import type { Baseline } from "./state.ts";

/** The pin of a file that two merged branches moved in different ways. No file has it, so only a new baseline ends that. */
const DISPUTED = "disputed";

/** The baseline once a commit has landed. It keeps its id, so nothing that was measured is forgotten. */
export function withMovedPins(baseline: Baseline, moved: MovedPins | undefined): Baseline {
  // A baseline that a person set since has pinned the files as they saw them.
  if (moved?.baseline !== baseline.id) return baseline;
  const pins = new Map(Object.entries(baseline.pins));
  for (const [path, { from, to }] of Object.entries(moved.files)) {
    const now = pins.get(path) ?? null;
    if (now !== from && now !== to) pins.set(path, DISPUTED);
    else if (to === null) pins.delete(path);
    else pins.set(path, to);
  }
  return { ...baseline, pins: Object.fromEntries(pins) };
}

export function disputedPins(baseline: Baseline | null): string[] {
  const pins = baseline?.pins ?? {};
  return Object.keys(pins).filter((path) => pins[path] === DISPUTED);
}
