import { holderOf, isHeld, isLastRound } from "./hold.ts";
import { type Problem, problem } from "./problem.ts";
import type { Gap } from "./schema/events.ts";
import type { MissionState } from "./state.ts";
import { isWaiting } from "./steering.ts";
import { beingTuned } from "./tuning.ts";
import { listed } from "./words.ts";

// Which gaps the next goal takes. A retired goal holds its gaps, so the night turns to others. Once goals have failed on
// every gap that is left, the round is over, and the next goal frees them all. After the last round nothing frees them
// but a person.

/** Whether a goal of this round has failed on every gap that could be worked on, so that the next frees them all. */
export function startsNewRound(state: MissionState, gaps: Gap[]): boolean {
  return !isLastRound(state) && gaps.every(({ id }) => isWaiting(state, id) || holderOf(state, id) !== undefined);
}

/** The gaps that a new goal may take, in the eval's order. */
export function pickable(state: MissionState, gaps: Gap[]): string[] {
  const freesAll = startsNewRound(state, gaps);
  return gaps.filter((gap) => !isWaiting(state, gap.id) && (freesAll || !isHeld(state, gap))).map(({ id }) => id);
}

/** The first few. If those would be only regressions that already failed in this round, it takes untried gaps instead. */
export function nextGaps(state: MissionState, gaps: Gap[], most: number): string[] {
  const choices = pickable(state, gaps);
  const first = othersFirst(state, choices).slice(0, most);
  const untried = othersFirst(
    state,
    choices.filter((id) => holderOf(state, id) === undefined),
  ).slice(0, most);
  return untried.length > 0 && !untried.some((id) => first.includes(id)) ? untried : first;
}

/** An open-ended number could take the whole night, so it waits while any other gap is free. */
function othersFirst(state: MissionState, ids: string[]): string[] {
  const tuned = beingTuned(state);
  const others = ids.filter((id) => !tuned.includes(id));
  return others.length > 0 ? others : ids;
}

export function pickGoalProblem(state: MissionState, gaps: Gap[]): Problem | undefined {
  if (state.approval?.mission.mode !== "spoon-fed") return undefined;
  const choices = pickable(state, gaps);
  const message = `The mission is spoon-fed, so a person picks the next goal's gaps from: ${listed(choices, 50)}.`;
  return problem("pick-goal", message, `mission goal derive --pick ${choices[0]} --by NAME`);
}
