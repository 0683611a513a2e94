import { kindOf } from "./method.ts";
import { lastResult, type Occasion } from "./occasion.ts";
import { reviewPasses } from "./review.ts";
import type { Reading } from "./schema/commands.ts";
import type { Criterion } from "./schema/mission.ts";
import { criterionState, type MissionState } from "./state.ts";

// When a judge is asked, and what its answers come to. One answer after each sprint on its gap moves the night on. But a
// judge that is asked often enough will say yes by mistake, so before DONE it is asked afresh until one answer leads by
// two. It will also say no by mistake, so after that only two noes in a row on changed code undo the pass. A final review
// comes after all else, and its one answer on the final code is enough. A judge that can't tell is asked no more:
// a person decides.

const LEAD = 2;
const MOST_VOTES = 5;

export function isFinalReview(criterion: Criterion): boolean {
  return criterion.after === "all" && kindOf(criterion) === "judge";
}

/** `others` are this measurement's readings so far. Where the judge is not asked, its last verdict stands. */
export function whenAsked(
  state: MissionState,
  criterion: Criterion,
  others: readonly Reading[],
  { confirm, gap }: Occasion,
): "now" | "if-code-changed" | "not-now" {
  const { judgment, awaitsJudge, votes, review } = criterionState(state, criterion.id) ?? {};
  if (criterion.id === gap || awaitsJudge) return "now";
  // Only a sprint answers a person's no.
  if (review?.state === "rejected") return "not-now";
  const isLast = isFinalReview(criterion);
  if (isLast ? judgment?.passed && !confirm : !judgment?.passed || !confirm) return "not-now";
  // With something else failing, there is no DONE to pay a judge for.
  const comesFirst = (one: Criterion): boolean => (isLast ? one.after !== "all" : kindOf(one) !== "judge");
  if (!state.baseline?.criteria.every((one) => !comesFirst(one) || passesNow(state, one, others, gap)))
    return "not-now";
  return (isLast ? judgment : votes?.isConfirmed) ? "if-code-changed" : "now";
}

/** What a judge's answers in one report come to. Undefined while it must be asked again. */
export function verdictFrom(
  state: MissionState,
  criterion: Criterion,
  answers: readonly boolean[],
  { confirm }: Occasion,
): boolean | undefined {
  const { judgment, votes } = criterionState(state, criterion.id) ?? {};
  if (!judgment?.passed || isFinalReview(criterion)) return answers.at(-1);
  if (!confirm || votes?.isConfirmed) return answers.includes(true) || (answers.length < LEAD && undefined);
  const lead = answers.reduce((sum, isYes) => sum + (isYes ? 1 : -1), votes?.hasRefused ? 0 : 1);
  if (lead >= LEAD) return true;
  const isInReach = lead + MOST_VOTES - answers.length >= LEAD;
  return isInReach ? undefined : false;
}

/** Where there are no files to compare, any sprint may have changed the code. */
export function hasSprintSinceVerdict(state: MissionState, id: string): boolean {
  return criterionState(state, id)?.votes?.sprints !== state.sprintsClosed;
}

function passesNow(
  state: MissionState,
  criterion: Criterion,
  readings: readonly Reading[],
  gap: Occasion["gap"],
): boolean {
  const { id } = criterion;
  // The sprint that is closing will claim its own review.
  if (kindOf(criterion) === "review") return id === gap || reviewPasses(state, id);
  return (readings.find((one) => one.criterion === id) ?? lastResult(state, id))?.passed === true;
}
