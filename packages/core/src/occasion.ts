import { resultFor } from "./gaps.ts";
import type { Result } from "./schema/events.ts";
import { criterionState, type MissionState } from "./state.ts";

/** What a measurement is for. That decides how many readings it takes, and what they must show. */
export interface Occasion {
  /** Everything passed in the last report, and DONE rests on this one. */
  confirm?: boolean | undefined;
  /** The tuning is over, and open-ended numbers are compared with the first commit's. */
  final?: boolean | undefined;
  /** It is of a sprint's work on this gap, which has yet to land. */
  gap?: string | null | undefined;
  /** It is of the tip, to compare with this result of a sprint's work. */
  against?: Pick<Result, "value" | "values"> | undefined;
}

/** The newest report may be of an earlier baseline. A criterion that has changed since then has no result. */
export function lastResult(state: MissionState, id: string | null): Result | undefined {
  return criterionState(state, id)?.measured && resultFor(state.report?.results, id);
}

/** Whether it passes in the newest report. A pass in a void one is no first pass. */
export function isPassing(state: MissionState, id: string): boolean {
  return criterionState(state, id)?.measured?.hasPassed === true && lastResult(state, id)?.passed === true;
}
