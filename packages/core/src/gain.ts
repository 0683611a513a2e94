import { methodOf } from "./method.ts";
import { distanceOf, valuesOf } from "./noise.ts";
import { changeBetween } from "./sample.ts";
import type { Result } from "./schema/events.ts";
import type { Finding } from "./schema/finding.ts";
import type { Criterion } from "./schema/mission.ts";
import { readTarget } from "./schema/target.ts";
import { numberText } from "./words.ts";

// Work on a measure lands only if it gains. Other gaps land any harmless work, since features share groundwork, and a
// count of errors can rise on the way to zero.

export function landsOnlyWithGain(criterion: Criterion): boolean {
  const method = methodOf(criterion);
  return method.kind === "measure" && method.reader.from !== "count";
}

/** Why work on a gap must not land, by the tip's result for that gap and its own. Undefined if it may. */
export function lackOfGain(
  criterion: Criterion,
  was: Result,
  is: Result,
  { refusesWorse }: { refusesWorse: boolean },
): Finding | undefined {
  const target = readTarget(criterion.target);
  const mustGain = landsOnlyWithGain(criterion);
  if (!target || is.passed || !(mustGain || refusesWorse)) return undefined;
  const criteria = [criterion.id];
  if (is.value === undefined) return mustGain ? { kind: "no-gain", criteria, detail: "it gives no number" } : undefined;
  if (was.value === undefined) return undefined;
  const change = changeBetween(distanceOf(valuesOf(was), target), distanceOf(valuesOf(is), target));
  const detail = `from ${numberText(was.value)} to ${numberText(is.value)}`;
  if (change === "loss") return { kind: "worse", criteria, detail };
  return change === "gain" || !mustGain ? undefined : { kind: "no-gain", criteria, detail };
}
