import type { Gap, Result } from "./schema/events.ts";
import type { Eval, Goal, MissionState } from "./state.ts";
import { isWaiting } from "./steering.ts";

/**
 * Every failing criterion: regressions first, then in the mission's order. A regression is judged against all earlier
 * reports, since judging against the first alone lets an agent trade A for B, and B for A, forever.
 */
export function missionGaps(state: MissionState, results: readonly Result[]): Gap[] {
  const passing = new Set(passingIn(results));
  const regressions: Gap[] = [];
  const open: Gap[] = [];
  for (const { id, measured } of state.criteria) {
    if (passing.has(id)) continue;
    if (measured?.hasPassed) regressions.push({ id, kind: "regression" });
    else open.push({ id, kind: "open" });
  }
  return regressions.concat(open);
}

/** No gate writes such an eval. One that was written by hand is made again, and never believed. */
export function isFalselyMet(state: MissionState, made: Eval): boolean {
  return made.met && made.goal === null && missionGaps(state, state.report?.results ?? []).length > 0;
}

/** The mission's gaps, or a goal's: its own, and anything that has broken, unless that is waiting. */
export function gapsOf(state: MissionState, results: readonly Result[], goal: Goal | undefined): Gap[] {
  const all = missionGaps(state, results);
  if (!goal) return all;
  const own = new Set(goal.gaps.map(({ id }) => id));
  return all.filter(({ id, kind }) => own.has(id) || (kind === "regression" && !isWaiting(state, id)));
}

export function owns(goal: Goal, gapId: string): boolean {
  return goal.gaps.some(({ id }) => id === gapId);
}

export function passingIn(results: readonly Result[]): string[] {
  return results.filter(({ passed }) => passed).map(({ criterion }) => criterion);
}

/** The criteria that pass in one set of results and fail in the next. */
export function brokenBetween(before: readonly Result[], after: readonly Result[]): string[] {
  const passing = new Set(passingIn(before));
  return after
    .filter(({ criterion, passed, standing }) => !passed && !standing && passing.has(criterion))
    .map(({ criterion }) => criterion);
}

export function resultFor(results: readonly Result[] | undefined, id: string | null): Result | undefined {
  return results?.find(({ criterion }) => criterion === id);
}
