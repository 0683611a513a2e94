import { isVersion2 } from "./approval.ts";
import { holderOf, isHeld } from "./hold.ts";
import { type Problem, problem } from "./problem.ts";
import type { Gap } from "./schema/events.ts";
import type { MissionState } from "./state.ts";
import { waitsForPerson } from "./steering.ts";
import { listed } from "./words.ts";

/** Whether a goal of this round has failed on every gap that could be worked on, so that the next frees them all. */
export function isRoundOver(state: MissionState, gaps: Gap[]): boolean {
  return isVersion2(state) && gaps.every(({ id }) => waitsForPerson(state, id) || holderOf(state, id) !== undefined);
}

/** The gaps that a new goal may take, in the eval's order. */
export function pickable(state: MissionState, gaps: Gap[]): string[] {
  const freesAll = isRoundOver(state, gaps);
  return gaps.filter((gap) => !waitsForPerson(state, gap.id) && (freesAll || !isHeld(state, gap))).map(({ id }) => id);
}

/** The first few, unless those are all regressions that this round has failed on: they would starve the rest. */
export function nextGaps(state: MissionState, gaps: Gap[], most: number): string[] {
  const choices = pickable(state, gaps);
  const first = choices.slice(0, most);
  const untried = choices.filter((id) => holderOf(state, id) === undefined).slice(0, most);
  return isVersion2(state) && untried.length > 0 && !untried.some((id) => first.includes(id)) ? untried : first;
}

export function pickGoalProblem(state: MissionState, gaps: Gap[]): Problem | undefined {
  if (state.approval?.mission.mode !== "spoon-fed") return undefined;
  const choices = pickable(state, gaps);
  const message = `The mission is spoon-fed, so a person picks the next goal's gaps from: ${listed(choices, 50)}.`;
  return problem("pick-goal", message, `mission goal derive --pick ${choices[0]} --by NAME`);
}
