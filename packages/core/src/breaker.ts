import { policyOf } from "./approval.ts";
import { lastRetired, liftHint } from "./hold.ts";
import { type Problem, problem } from "./problem.ts";
import type { MissionState } from "./state.ts";
import { counted } from "./words.ts";

/** Regressions are never held, so only this ends a night in which each fix breaks something else. */
export function breakerProblem(state: MissionState): Problem | undefined {
  const retired = state.retiredInARow.length;
  if (retired < policyOf(state).maxRetired) return undefined;
  return problem("goals-failed", `${counted(retired, "goal")} in a row ended unmet.`, liftHint(lastRetired(state)));
}
