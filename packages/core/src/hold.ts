import { isVersion2 } from "./approval.ts";
import { type Problem, problem } from "./problem.ts";
import type { Gap } from "./schema/events.ts";
import type { MissionState, Retirement } from "./state.ts";
import { listed, shortId } from "./words.ts";

/** A regression is never held: holding it would let the loop finish with something it broke. */
export function isHeld(state: MissionState, gap: Gap): boolean {
  return gap.kind !== "regression" && holderOf(state, gap.id) !== undefined;
}

/** The newest of the retired goals that failed on a gap. Lifting it frees the gap from the earlier ones too. */
export function holderOf(state: MissionState, gapId: string): string | undefined {
  return state.retirements.findLast(({ open }) => open.includes(gapId))?.goal;
}

/** A criterion that has passed can only fail again as a regression, so a hold on it has lapsed for good. */
export function stillHolds(state: MissionState, retirement: Retirement): boolean {
  return retirement.open.some((id) => !state.passed.includes(id));
}

export function lastRetired(state: MissionState): string | undefined {
  return state.retirements.at(-1)?.goal;
}

export function liftHint(goal: string | undefined): string {
  return goal === undefined ? "mission lift --by NAME" : `mission lift ${shortId(goal)} --by NAME`;
}

/** For an eval that is not met. In version 2 a new round begins instead. */
export function allHeldProblem(state: MissionState, gaps: Gap[]): Problem | undefined {
  if (isVersion2(state) || gaps.some((gap) => !isHeld(state, gap))) return undefined;
  const names = listed(gaps.map(({ id }) => id));
  return problem(
    "gaps-held",
    `Every gap left is held after a goal failed on it: ${names}.`,
    liftHint(lastRetired(state)),
  );
}
