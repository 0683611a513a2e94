import { isVersion2, policyOf } from "./approval.ts";
import { DEFAULT_PATIENCE, PATIENCE_PER_GAP } from "./defaults.ts";
import { liftHint } from "./hold.ts";
import { type Problem, problem } from "./problem.ts";
import type { MissionState } from "./state.ts";
import { counted } from "./words.ts";

/** How many sprints in a row may bring no news. */
export function patienceOf(state: MissionState): number {
  const failing = state.report?.results.filter(({ passed }) => !passed).length ?? 0;
  return policyOf(state).patience ?? Math.max(DEFAULT_PATIENCE, PATIENCE_PER_GAP * failing);
}

/** Undefined in version 1, which has no patience. */
export function patienceLeft(state: MissionState): number | undefined {
  return isVersion2(state) ? Math.max(0, patienceOf(state) - (state.sinceNews ?? 0)) : undefined;
}

/** There is only so much news to be had, so this ends every night that the budget doesn't. */
export function stalledProblem(state: MissionState): Problem | undefined {
  if (patienceLeft(state) !== 0) return undefined;
  const message = `${counted(state.sinceNews ?? 0, "sprint")} in a row brought no first pass and no new best value. Give a gap a hint, or lift to try as many again.`;
  return problem("stalled", message, liftHint(undefined));
}
