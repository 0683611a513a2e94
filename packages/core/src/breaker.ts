import { policyOf } from "./approval.ts";
import { lastRetired } from "./hold.ts";
import { liftHint } from "./lift-hint.ts";
import { type Problem, problem } from "./problem.ts";
import type { MissionState } from "./state.ts";
import { counted } from "./words.ts";

/** Regressions are never held, so without this a night in which each fix breaks something else lasts all its patience. */
export function breakerProblem(state: MissionState): Problem | undefined {
  const retired = state.retiredInARow.length;
  const { maxRetired } = policyOf(state);
  if (maxRetired === undefined || retired < maxRetired) return undefined;
  return problem("goals-failed", `${counted(retired, "goal")} in a row ended unmet.`, liftHint(lastRetired(state)));
}
