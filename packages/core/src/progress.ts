import type { Result } from "./schema/events.ts";
import type { Criterion } from "./schema/mission.ts";
import { readTarget, shortfall } from "./schema/target.ts";
import type { GoalGap } from "./state.ts";

const DEFAULT_STEP_SHARE = 0.02;
/** In binary, 0.3 - 0.1 falls just short of 0.2. */
const ROUNDING = 1e-9;

export function shortfallOf(criterion: Criterion | undefined, result: Result | undefined): number | undefined {
  if (result?.value === undefined) return undefined;
  const target = readTarget(criterion?.target);
  return target && shortfall(result.value, target);
}

/** Progress is judged against the best so far, so a number that only wobbles earns nothing. */
export function isProgress({ start, best }: NonNullable<GoalGap["shortfall"]>, now: number, step?: number): boolean {
  return best - now > (step ?? start * DEFAULT_STEP_SHARE) * (1 - ROUNDING);
}
