import type { EventOf } from "../event.ts";
import { kindOf } from "../method.ts";
import { reviewPasses } from "../review.ts";
import { criterionState, type MissionState, type Review } from "../state.ts";

export function claimReview(state: MissionState, criterion: string | null): void {
  setReview(state, criterion, { state: "claimed" });
}

export function reviewAccepted(state: MissionState, { data }: EventOf<"review.accepted">): void {
  // An acceptance from another branch must not clear a rejection that it never saw.
  if (!reviewPasses(state, data.criterion)) return;
  setReview(state, data.criterion, { state: "accepted", sprints: data.sprints ?? state.sprintsClosed });
}

export function reviewRejected(state: MissionState, { data: { criterion, reason } }: EventOf<"review.rejected">): void {
  state.seen += 1;
  setReview(state, criterion, { state: "rejected", ...(reason !== undefined && { reason }) });
}

function setReview(state: MissionState, criterionId: string | null, review: Review): void {
  if (kindOf(state.baseline?.criteria.find(({ id }) => id === criterionId)) !== "review") return;
  const record = criterionState(state, criterionId);
  if (record) record.review = review;
}
