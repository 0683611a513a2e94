import { criterionState, type MissionState, type Review } from "./state.ts";

/** The cause of a criterion that fails by a person's word. */
export const REJECTED = "rejected by a person";

export function reviewOf(state: MissionState, criterionId: string): Review | undefined {
  return criterionState(state, criterionId)?.review;
}

/** For the purposes of goals, a review passes once a sprint has claimed it. */
export function reviewPasses(state: MissionState, criterionId: string): boolean {
  const review = reviewOf(state, criterionId);
  return review !== undefined && review.state !== "rejected";
}

/** Any sprint that the person did not see, here or on a merged branch, voids an acceptance. */
export function isAccepted(state: MissionState, criterionId: string): boolean {
  const review = reviewOf(state, criterionId);
  return review?.state === "accepted" && review.sprints === state.sprintsClosed;
}

/** Of the whole mission, or `among` some of its criteria. */
export function reviewsOwed(state: MissionState, among?: string[]): string[] {
  return state.criteria
    .flatMap(({ id, review }) => (review ? [id] : []))
    .filter((id) => (among?.includes(id) ?? true) && reviewPasses(state, id) && !isAccepted(state, id));
}
