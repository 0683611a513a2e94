import { policyOf } from "./approval.ts";
import { isPassing, lastResult, type Occasion } from "./occasion.ts";
import { allEqual, changeBetween, marginOf, type Sample, sampleOf } from "./sample.ts";
import type { Result } from "./schema/events.ts";
import type { Criterion } from "./schema/mission.ts";
import { distance, isOpenEnded, meetsTarget, type Target } from "./schema/target.ts";
import { type Best, criterionState, type MissionState } from "./state.ts";

// How often a number is read, and what its readings show. After three equal readings of one tree it is exact, and costs
// one reading, until any two of one tree differ. From then on it is read 5 to 20 times, and it starts to pass, is
// confirmed, breaks or gains only when a bound says so. Looking after each reading gives luck sixteen chances, so the
// readings stop early only when the answer is well beyond the bound.

export const READINGS = { toBeExact: 3, least: 5, most: 20 };
/** How many margins it takes to stop early. That is about a 99.9% bound. */
const CLEAR = 1.5;

type Values = Pick<Result, "value" | "values" | "atStart">;

export function valuesOf({ value, values }: Values): number[] {
  return values ?? (value === undefined ? [] : [value]);
}

/** The readings as distances from the target, so that lower is better. */
export function distanceOf(values: readonly number[], target: Target): Sample {
  const sample = sampleOf(values);
  return { ...sample, mean: distance(sample.mean, target) };
}

export function bestOf({ best, noise }: Best): Sample {
  return { count: 1, spread: 0, ...noise, mean: best };
}

/** Undecided is no pass, unless it passes already and this is not its confirmation. */
export function numberPasses(
  state: MissionState,
  id: string,
  target: Target,
  reading: Values,
  { confirm, final }: Occasion,
): boolean {
  const values = valuesOf(reading);
  if (!isOpenEnded(target)) return meets(sampleOf(values), target) ?? (!confirm && isPassing(state, id));
  if (!confirm && !final) return isPassing(state, id);
  const start = startOf(state, id, target, reading);
  return start !== undefined && changeBetween(start, distanceOf(values, target)) === "gain";
}

export function needsAnotherValue(
  state: MissionState,
  { id }: Criterion,
  target: Target,
  reading: Values,
  occasion: Occasion,
): boolean {
  const values = valuesOf(reading);
  const sample = sampleOf(values);
  const { measured } = criterionState(state, id) ?? {};
  const isOpen = isOpenEnded(target);
  const isForDone = occasion.confirm || (isOpen && occasion.final);
  const passed = isPassing(state, id);
  const seemsBroken = passed && !isOpen && !meetsTarget(sample.mean, target);
  // A report for DONE is of the same tree as the one before it.
  const earlier = isForDone ? valuesOf(lastResult(state, id) ?? {}) : [];
  const varies = measured?.varies || !allEqual([...earlier, ...values]) || !allEqual(reading.atStart ?? []);
  if (!varies) return sample.count < (measured?.varies === undefined ? READINGS.toBeExact : seemsBroken ? 2 : 1);
  if (passed && !isForDone && !seemsBroken) return false;
  if (sample.count < READINGS.least) return true;

  // A count of failures that has read both 0 and 1 is a flaky check by another name.
  const isOnTheLine = sample.spread === 0 && sample.mean === target.bound;
  if (isOnTheLine && occasion.confirm && measured?.wasGap) return sample.count < policyOf(state).confirmRuns;
  if (sample.count >= READINGS.most) return false;
  const placed = isOpen ? undefined : meets(sample, target, CLEAR);
  if (!isOpen && placed !== false) return placed === undefined;
  const other = isForDone ? startOf(state, id, target, reading) : comparedWith(state, id, target, occasion);
  // All that an open-ended number gains is gained on its first readings, so those are worth taking in full.
  if (!other) return isOpen && !measured?.tuning;
  return changeBetween(other, distanceOf(values, target), CLEAR) === undefined;
}

/** Whether the mean meets the target, if the readings show that. */
function meets(sample: Sample, target: Target, caution = 1): boolean | undefined {
  const margin = caution * marginOf(sample);
  const [low, high] = [sample.mean - margin, sample.mean + margin];
  if (meetsTarget(low, target) && meetsTarget(high, target)) return true;
  const isBetween = low <= target.bound && target.bound <= high && margin > 0;
  return isBetween ? undefined : false;
}

/** The first commit's readings. Where it can't be measured again, those of the first report serve. */
function startOf(state: MissionState, id: string, target: Target, { atStart }: Values): Sample | undefined {
  return atStart ? distanceOf(atStart, target) : criterionState(state, id)?.measured?.tuning?.start;
}

/** A sprint's work is compared with the tip. If the work is in already, only a new best is left to show. */
function comparedWith(state: MissionState, id: string, target: Target, { gap, against }: Occasion): Sample | undefined {
  const other = valuesOf(against ?? (gap === id ? lastResult(state, id) : undefined) ?? {});
  if (other.length > 0) return distanceOf(other, target);
  const best = criterionState(state, id)?.measured?.shortfall;
  const isWorkedOn = state.attempts.some((one) => one.gap === id && one.outcome !== "aborted" && !one.broke);
  return best && isWorkedOn ? bestOf(best) : undefined;
}
