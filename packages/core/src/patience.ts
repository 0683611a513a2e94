import { policyOf } from "./approval.ts";
import { DEFAULT_PATIENCE, PATIENCE_PER_GAP } from "./defaults.ts";
import { liftHint } from "./lift-hint.ts";
import { whatWaits } from "./order.ts";
import { type Problem, problem } from "./problem.ts";
import type { MissionState } from "./state.ts";
import { counted } from "./words.ts";

/** How many sprints in a row may make no progress. */
export function patienceOf(state: MissionState): number {
  const failing = state.report?.results.filter(({ passed }) => !passed).length ?? 0;
  return policyOf(state).patience ?? Math.max(DEFAULT_PATIENCE, PATIENCE_PER_GAP * failing);
}

export function patienceLeft(state: MissionState): number {
  return Math.max(0, patienceOf(state) - state.sprintsWithoutProgress);
}

/** There is only so much progress to be made, so this ends every night that the budget doesn't. */
export function stalledProblem(state: MissionState): Problem | undefined {
  if (patienceLeft(state) !== 0) return undefined;
  const failing = state.report?.results.flatMap(({ criterion, passed }) => (passed ? [] : criterion)) ?? [];
  const message = `In ${counted(state.sprintsWithoutProgress, "sprint")} in a row, no check started passing and no measurement improved.${whatWaits(state, failing)} Give a gap a hint, or lift to try as many again.`;
  return problem("stalled", message, liftHint(undefined));
}
