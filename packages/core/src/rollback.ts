import { lackOfGain, landsOnlyWithGain } from "./gain.ts";
import { resultFor } from "./gaps.ts";
import { isOpinion } from "./method.ts";
import { valuesOf } from "./noise.ts";
import { resultsOf } from "./results.ts";
import { allEqual } from "./sample.ts";
import type { Reading } from "./schema/commands.ts";
import type { Outcome, Result } from "./schema/events.ts";
import type { Finding, FindingKind } from "./schema/finding.ts";
import { criterionOf, type MissionState } from "./state.ts";

// Whether a sprint's work may be kept, by its readings beside the newest report. It may not if it breaks a criterion,
// loses a test or leaves a number unreadable. If nothing broke, its own gap's number decides, by the rule in
// `gain.ts`. The merge queue asks this before it lands work, and the gate asks again before it records the close.

/** These fail a sprint however it ended, so that harm never passes for an outage. */
const SPOILING: FindingKind[] = ["tampered", "weakened", "judge-refused", "regressed", "worse"];
/** These mean that the work is not on the branch. */
const NOT_LANDING: FindingKind[] = ["no-gain", "conflict", "setup-failed", "carried", "commit-refused", "too-large"];

/**
 * Why a sprint's work must not be kept, by the newest report and the readings of that work. Undefined if it stands.
 * Only what was measured counts: not a criterion with no reading, nor a person's or a judge's opinion.
 */
export function harmOf(state: MissionState, gap: string | null, readings: readonly Reading[]): Finding | undefined {
  const rollback = state.approval?.mission.rollback;
  if (!rollback) return undefined;
  const before = lastResults(state);
  const after = measuredResults(state, readings);

  const broken = brokenBy(state, readings);
  if (broken.length > 0) {
    const tests = broken.flatMap(({ lost = [] }) => lost);
    return {
      kind: "regressed",
      criteria: broken.map(({ criterion }) => criterion),
      ...(tests.length > 0 && { tests }),
    };
  }

  const [was, is] = [resultFor(before, gap), resultFor(after, gap)];
  const criterion = criterionOf(state, gap);
  return criterion && was && is && lackOfGain(criterion, was, is, { refusesWorse: rollback === "worse" });
}

/**
 * The reading of a sprint's work that the tip must first be read again beside. The tip's own readings may be hours old,
 * from a machine that was quieter then, and they landed because they were low.
 */
export function toCompareAfresh(
  state: MissionState,
  gap: string | null,
  readings: readonly Reading[],
): Reading | undefined {
  const reading = readings.find(({ criterion }) => criterion === gap);
  if (!reading || allEqual(valuesOf(reading)) || !state.approval?.mission.rollback) return undefined;
  const criterion = criterionOf(state, gap);
  const isDecided = reading.passed || brokenBy(state, readings).length > 0;
  return criterion && landsOnlyWithGain(criterion) && !isDecided ? reading : undefined;
}

/** The results that lose something which the newest report had. */
export function brokenBy(state: MissionState, readings: readonly Reading[]): Result[] {
  const before = lastResults(state);
  return measuredResults(state, readings).filter((is) => isBroken(resultFor(before, is.criterion), is));
}

function measuredResults(state: MissionState, readings: readonly Reading[]): Result[] {
  const opinions = state.baseline?.criteria.filter(isOpinion).map(({ id }) => id) ?? [];
  return resultsOf(state, readings).filter(({ criterion }) => !opinions.includes(criterion));
}

export function isBroken(was: Result | undefined, is: Result): boolean {
  if (was?.passed && !is.passed) return true;
  // A test that only began to pass after the baseline can be lost while the count reads zero.
  return is.lost !== undefined || (!is.passed && was?.value !== undefined && is.value === undefined);
}

/** The newest report may be of an earlier baseline. A criterion that has changed since then has not been measured. */
function lastResults({ report, criteria }: MissionState): Result[] {
  const known = new Set(criteria.filter(({ measured }) => measured).map(({ id }) => id));
  return report?.results.filter(({ criterion }) => known.has(criterion)) ?? [];
}

export function isHarm(kind: FindingKind): boolean {
  return kind === "regressed" || kind === "worse";
}

export function isDecisive({ kind }: Finding): boolean {
  return SPOILING.includes(kind) || NOT_LANDING.includes(kind) || kind === "hook-skipped";
}

/** What was found outranks what was claimed. */
export function outcomeOf(claimed: Outcome, findings: readonly Finding[]): Outcome {
  const failing = claimed === "done" ? [...SPOILING, ...NOT_LANDING] : SPOILING;
  return findings.some(({ kind }) => failing.includes(kind)) ? "failed" : claimed;
}
