import { present } from "../gates/gate.ts";
import { bestOf, distanceOf, READINGS, valuesOf } from "../noise.ts";
import { isProgress } from "../progress.ts";
import { allEqual, changeBetween } from "../sample.ts";
import type { Result } from "../schema/events.ts";
import type { Criterion } from "../schema/mission.ts";
import { isOpenEnded, readTarget, shortfall } from "../schema/target.ts";
import type { Measured } from "../state.ts";
import { MOST_GAINS } from "../tuning.ts";

/** Returns whether it is a new best. Smaller gains leave the best where it is, so that they add up to a step. */
export function recordBest(
  measured: Measured,
  criterion: Criterion,
  result: Result,
  commit: string | undefined,
): boolean {
  if (result.value === undefined) return false;
  const target = readTarget(criterion.target);
  if (!target) return false;
  const now = shortfall(result.value, target);
  const sample = distanceOf(valuesOf(result), target);
  const noise = sample.spread > 0 ? { count: sample.count, spread: sample.spread } : undefined;
  measured.shortfall ??= { start: now, best: now, whole: true, ...(noise && { noise }) };
  if (isOpenEnded(target)) measured.tuning ??= present({ start: sample, commit, gains: 0, ms: 0 });
  const { shortfall: best, tuning } = measured;
  best.whole &&= Number.isInteger(result.value);
  if (tuning) tuning.ms = result.ms ?? tuning.ms;

  const step = criterion.step ?? (tuning ? 0 : best.whole ? 1 : undefined);
  if (!isProgress(best, now, step) || changeBetween(bestOf(best), sample) !== "gain") return false;
  best.best = now;
  if (noise) best.noise = noise;
  else if (best.noise) delete best.noise;
  if (!tuning) return true;
  if (tuning.gains === MOST_GAINS) return false;
  tuning.gains += 1;
  return true;
}

/** `earlier` is its result in the report before, if that was of the same tree. */
export function recordVariation(measured: Measured, result: Result, earlier: Result | undefined): void {
  // One reading by itself shows nothing, and that is most results.
  if (!earlier && !result.values && !result.atStart && !result.flaky) return;
  const values = valuesOf(result);
  const differs =
    values.length > 0
      ? !allEqual([...values, ...valuesOf(earlier ?? {})]) || !allEqual(result.atStart ?? [])
      : earlier !== undefined && earlier.value === undefined && earlier.passed !== result.passed;
  if (differs || (result.flaky && !result.values)) measured.varies = true;
  else if (values.length >= READINGS.toBeExact) measured.varies ??= false;
}
