import { liftHint } from "./lift-hint.ts";
import { isStuck, stuckProblem } from "./nowhere.ts";
import { waitsFor, whatWaits } from "./order.ts";
import { oneLine } from "./plain.ts";
import { type Problem, problem } from "./problem.ts";
import { reviewsOwed } from "./review.ts";
import type { Gap } from "./schema/events.ts";
import { criterionState, type Hint, type MissionState, type Question } from "./state.ts";
import { listed } from "./words.ts";

/** The hints for a gap's brief, oldest first. */
export function hintsFor(state: MissionState, gapId: string | undefined): Hint[] {
  return state.hints.filter(({ gap }) => gap === undefined || gap === gapId);
}

export function questionOf(state: MissionState, gapId: string): Question | undefined {
  return criterionState(state, gapId)?.question;
}

export function openQuestions(state: MissionState): Question[] {
  return state.criteria.flatMap(({ question }) => question ?? []);
}

export function isSkipped(state: MissionState, gapId: string): boolean {
  return criterionState(state, gapId)?.skipped ?? false;
}

/** A gap that is skipped, questioned, stuck or `after` one that fails gets no sprint, even as a regression. No round frees it. */
export function isWaiting(state: MissionState, gapId: string): boolean {
  const { skipped, question } = criterionState(state, gapId) ?? {};
  return skipped === true || question !== undefined || isStuck(state, gapId) || waitsFor(state, gapId).length > 0;
}

/** Why a gap that someone asks for by name can't be worked on. */
export function waitingProblem(state: MissionState, gapId: string): Problem | undefined {
  if (!isWaiting(state, gapId)) return undefined;
  const earlier = waitsFor(state, gapId);
  if (earlier.length > 0) return problem("gap-held", `${gapId} comes after ${listed(earlier)}, which must pass first.`);
  const asks = questionOf(state, gapId) ? "waits for the answer to a question" : "went nowhere with every agent";
  const why = isSkipped(state, gapId) ? "was skipped" : asks;
  return problem("gap-held", `${gapId} ${why}. A hint for it frees it.`, `mission hint TEXT --gap ${gapId}`);
}

/** For gaps that are all waiting, which in the end is for a person. Questions come first, so that the lift which frees them undoes no skip. */
export function personProblem(state: MissionState, gaps: Gap[]): Problem | undefined {
  const ids = gaps.map(({ id }) => id);
  if (ids.length === 0 || !ids.every((id) => isWaiting(state, id))) return undefined;
  const questions = ids.flatMap((id) => questionOf(state, id) ?? []);
  const [first] = questions;
  const waits = whatWaits(state, ids);
  const [manual] = reviewsOwed(
    state,
    ids.flatMap((id) => waitsFor(state, id)),
  );
  if (!first && manual !== undefined)
    return problem(
      "needs-review",
      `A person must do ${manual}, and then accept it.${waits}`,
      `mission accept ${manual}`,
    );
  if (!first) {
    const stuck = stuckProblem(state, ids);
    if (stuck) return stuck;
    const skipped = listed(ids.filter((id) => isSkipped(state, id)));
    const message = `Work is left only on what was skipped: ${skipped}.${waits} Take that out of the mission, or undo the skip.`;
    return problem("skipped", message, liftHint(undefined));
  }
  const asked = questions.map(({ gap }) => gap);
  const message = `Work waits for an answer on ${listed(asked)}.${waits} The agent asked of ${first.gap}: ${oneLine(first.text)}`;
  return problem("question", message, `mission hint ANSWER --gap ${first.gap}`);
}
