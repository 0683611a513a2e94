import { isHeld } from "./hold.ts";
import { type Problem, problem } from "./problem.ts";
import type { Gap } from "./schema/events.ts";
import type { MissionState } from "./state.ts";
import { listed } from "./words.ts";

/** The gaps that a new goal may take, in the eval's order. */
export function pickable(state: MissionState, gaps: Gap[]): string[] {
  return gaps.filter((gap) => !isHeld(state, gap)).map(({ id }) => id);
}

export function pickGoalProblem(state: MissionState, gaps: Gap[]): Problem | undefined {
  if (state.approval?.mission.mode !== "spoon-fed") return undefined;
  const choices = pickable(state, gaps);
  const message = `The mission is spoon-fed, so a person picks the next goal's gaps from: ${listed(choices, 50)}.`;
  return problem("pick-goal", message, `mission goal derive --pick ${choices[0]} --by NAME`);
}
