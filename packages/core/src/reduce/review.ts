import type { EventOf } from "../event.ts";
import { kindOf } from "../method.ts";
import { REJECTED, reviewPasses } from "../review.ts";
import type { Result } from "../schema/events.ts";
import { type CriterionState, criterionOf, criterionState, type MissionState, type Review } from "../state.ts";

export function claimReview(state: MissionState, criterion: string | null): void {
  if (isReview(state, criterion)) setReview(state, criterion, { state: "claimed" });
}

/** A judge that can't tell hands its criterion to a person. No later yes takes it back from them, but a no does. */
export function reviewAfterVerdict(
  record: CriterionState,
  { passed, unsure }: Pick<Result, "passed" | "unsure">,
): void {
  const isRejected = record.review?.state === "rejected";
  if (passed && (isRejected || (unsure && !record.review))) record.review = { state: "claimed" };
  if (!passed && !isRejected) delete record.review;
}

export function reviewAccepted(state: MissionState, { data }: EventOf<"review.accepted">): void {
  // An acceptance from another branch must not clear a rejection that it never saw.
  if (!reviewPasses(state, data.criterion)) return;
  setReview(state, data.criterion, { state: "accepted", sprints: data.sprints ?? state.sprintsClosed });
}

export function reviewRejected(state: MissionState, { data: { criterion, reason } }: EventOf<"review.rejected">): void {
  state.seen += 1;
  setReview(state, criterion, { state: "rejected", ...(reason !== undefined && { reason }) });
  const { judgment, review } = criterionState(state, criterion) ?? {};
  if (judgment && review) Object.assign(judgment, { passed: false, reason: REJECTED });
}

function isReview(state: MissionState, criterionId: string | null): boolean {
  return kindOf(criterionOf(state, criterionId)) === "review";
}

function setReview(state: MissionState, criterionId: string | null, review: Review): void {
  const record = criterionState(state, criterionId);
  if (record && (record.review || isReview(state, criterionId))) record.review = review;
}
