import { policyOf } from "./approval.ts";
import { resultFor } from "./gaps.ts";
import { kindOf } from "./method.ts";
import { needsAnotherValue, valuesOf } from "./noise.ts";
import { lastResult, type Occasion } from "./occasion.ts";
import { passes } from "./results.ts";
import { isBroken } from "./rollback.ts";
import { sampleOf } from "./sample.ts";
import type { Reading } from "./schema/commands.ts";
import type { Criterion } from "./schema/mission.ts";
import { isOpenEnded, readTarget, type Target } from "./schema/target.ts";
import { criterionState, type MissionState, type Report } from "./state.ts";

// When a criterion is read again within one report, and how its readings become one. A check that was a gap must pass
// `confirmRuns` times running before DONE, since the gap may have been a flake that is still there. Anything else that
// seems to have broken is tried again before it is believed. Numbers have rules of their own, in `noise.ts`.

/** A check that has never given both answers on one tree is repeated for no longer than this. */
const LONGEST_CONFIRMATION_MS = 5 * 60_000;
const RETRIES = { usually: 1, ifFlaky: 4 };

/** One criterion's readings so far, oldest first, and how long they took. */
export interface Taken {
  readings: readonly Reading[];
  ms: number;
}

export function needsAnotherReading(
  state: MissionState,
  criterion: Criterion,
  { readings, ms }: Taken,
  occasion: Occasion,
): boolean {
  const newest = readings.at(-1);
  if (!newest) return true;
  const { measured } = criterionState(state, criterion.id) ?? {};
  const mustProve = mustProveItself(state, criterion, occasion);
  const target = numberTarget(criterion);
  if (target && newest.value !== undefined)
    return needsAnotherValue(state, criterion, target, allValues(readings), occasion);

  const passed = passes(criterion, newest);
  if (passed === undefined) return false;
  if (!passed || newest.lost?.length) {
    const retries = mustProve ? 0 : measured?.flaky ? RETRIES.ifFlaky : RETRIES.usually;
    const failures = readings.filter((one) => hasFailed(criterion, one) || one.lost?.length).length;
    return failures <= retries && isBroken(lastResult(state, criterion.id), { ...newest, passed });
  }
  const running = runsIn(readings.slice(readings.findLastIndex((one) => hasFailed(criterion, one)) + 1));
  if (running < (criterion.confirm ?? 1)) return true;
  const mayStop = !measured?.varies && !readings.some(({ flaky }) => flaky) && ms >= LONGEST_CONFIRMATION_MS;
  return mustProve && running < policyOf(state).confirmRuns && !mayStop;
}

/** The newest reading, with what the others add to it. The gate decides from that whether it passed. */
export function asOneReading(
  state: MissionState,
  criterion: Criterion,
  { readings, ms }: Taken,
  occasion: Occasion,
): Reading | undefined {
  const newest = readings.at(-1);
  if (!newest) return undefined;
  const failures = readings.filter((one) => hasFailed(criterion, one)).length;
  const isFlaky = (failures > 0 && failures < readings.length) || readings.some(({ flaky }) => flaky);
  const reading = { ...newest, ...(isFlaky && { flaky: true }) };
  const target = numberTarget(criterion);
  if (target && newest.value !== undefined) {
    const { values, atStart } = allValues(readings);
    return {
      ...reading,
      value: sampleOf(values).mean,
      ...(values.length > 1 && { values }),
      atStart,
      ...(isOpenEnded(target) && { ms: Math.max(0, Math.round(ms / readings.length)) }),
    };
  }
  const runs = runsIn(readings);
  const isCounted = failures < runs && (runs > 1 || mustProveItself(state, criterion, occasion));
  return isCounted ? { ...reading, runs, ...(failures > 0 && { failures }) } : reading;
}

/** For DONE's reason: the checks that the time limit stopped, each with its count. */
export function stoppedEarly(state: MissionState, { results }: Report): { id: string; runs: number }[] {
  return (state.baseline?.criteria ?? []).flatMap((criterion) => {
    const { runs } = resultFor(results, criterion.id) ?? {};
    const isShort = runs !== undefined && runs < policyOf(state).confirmRuns;
    return isShort && mustProveItself(state, criterion, { confirm: true }) ? { id: criterion.id, runs } : [];
  });
}

/** Undefined for a check. With `junit` the number counts failing tests, and is a check's answer. */
function numberTarget(criterion: Criterion): Target | undefined {
  return kindOf(criterion) === "junit" ? undefined : readTarget(criterion.target);
}

function mustProveItself(state: MissionState, { id }: Criterion, { confirm }: Occasion): boolean {
  return confirm === true && criterionState(state, id)?.measured?.wasGap === true;
}

/** A number has failed only if it gave none. */
function hasFailed(criterion: Criterion, reading: Reading): boolean {
  return numberTarget(criterion) && reading.value !== undefined ? false : !passes(criterion, reading);
}

function runsIn(readings: readonly Reading[]): number {
  return readings.reduce((sum, { runs = 1 }) => sum + runs, 0);
}

/** The first commit's count only if it gave a number every time. */
function allValues(readings: readonly Reading[]): { values: number[]; atStart: number[] | undefined } {
  const values = readings.flatMap(valuesOf);
  const atStart = readings.flatMap((one) => one.atStart ?? []);
  return { values, atStart: atStart.length >= values.length ? atStart : undefined };
}
