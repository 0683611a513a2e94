import { policyOf } from "./approval.ts";
import { liftHint } from "./lift-hint.ts";
import { whatWaits } from "./order.ts";
import { type Problem, problem } from "./problem.ts";
import type { Gap } from "./schema/events.ts";
import { hasPassed, type MissionState, type Retirement } from "./state.ts";
import { isWaiting } from "./steering.ts";
import { listed } from "./words.ts";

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
  return retirement.open.some((id) => !hasPassed(state, id));
}

export function lastRetired(state: MissionState): string | undefined {
  return state.retirements.at(-1)?.goal;
}

/** In the last round, only a person ends a hold. */
export function isLastRound(state: MissionState): boolean {
  const { rounds } = policyOf(state);
  return rounds !== undefined && state.round >= rounds;
}

/** For an eval that has a gap which isn't waiting. */
export function allHeldProblem(state: MissionState, gaps: Gap[]): Problem | undefined {
  if (!isLastRound(state)) return undefined;
  const left = gaps.filter(({ id }) => !isWaiting(state, id));
  if (left.some((gap) => !isHeld(state, gap))) return undefined;
  const names = listed(left.map(({ id }) => id));
  return problem(
    "gaps-held",
    `Every gap left is held after a goal failed on it: ${names}.${whatWaits(
      state,
      gaps.map(({ id }) => id),
    )}`,
    liftHint(lastRetired(state)),
  );
}
