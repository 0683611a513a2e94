import { type ApprovedState, policyOf } from "./approval.ts";
import { budgetProblem } from "./budget.ts";
import { isPassing } from "./occasion.ts";
import { patienceLeft } from "./patience.ts";
import { type Problem, problem } from "./problem.ts";
import { isOpenEnded, readTarget } from "./schema/target.ts";
import { criterionOf, criterionState, type MissionState } from "./state.ts";
import { after, durationMs, earlier, hasReached } from "./time.ts";
import { isFinalReview } from "./votes.ts";

// `target: minimize` and `maximize` have no finish line. Such a number is a gap until the patience, the budget or the
// time is spent. Then a final report reads the first and the last commit afresh, and it passes if that shows a gain.
// Its sprints stop early enough to leave room for those readings, and for a final review and the work that it may ask for.

/** So that the night ends, however many gains there are. */
export const MOST_GAINS = 100;
/** For the last sprint's work, the final report and its confirmation. */
const READINGS_TO_COME = { exact: 6, varying: 60 };
const LEAST_ROOM_MS = 60_000;
const ROOM_FOR_A_CHECK_MS = 5 * 60_000;
const LARGEST_SHARE_OF_TIME = 1 / 3;
const ROOM_FOR_REVIEW = { sprints: 2, largestShareOfSprints: 0.2, shareOfMoney: 0.1 };

/** When a run with `--until` began, and when it must end. */
export interface RunTimes {
  started: string;
  until: string;
}

export function isTuned(state: MissionState, id: string | null): boolean {
  return isOpenEnded(readTarget(criterionOf(state, id)?.target));
}

/** The open-ended numbers that have been measured, and have yet to pass. */
export function beingTuned(state: MissionState): string[] {
  return state.criteria.filter(({ id, measured }) => measured?.tuning && !isPassing(state, id)).map(({ id }) => id);
}

/** By the ledger alone, which knows of no `--until`. */
export function isTuningSpent(state: ApprovedState, now: string): boolean {
  return patienceLeft(state) === 0 || (budgetProblem(state, now) ?? noRoomProblem(state, now)) !== undefined;
}

/** When work on an open-ended number must be over, if there is a deadline or an `--until`. */
export function tuningEnds(state: ApprovedState, run?: RunTimes): string | undefined {
  const { deadline } = state.approval.mission.budget;
  const byDeadline = deadline && withRoom(state, { started: state.approval.ts, until: deadline });
  return run ? earlier(withRoom(state, run), byDeadline) : byDeadline;
}

/** Why no more sprints start on an open-ended number, though the budget and the time are not quite spent. */
export function noRoomProblem(state: ApprovedState, now: string, run?: RunTimes): Problem | undefined {
  const ends = tuningEnds(state);
  if ((ends !== undefined && hasReached(now, ends)) || isRestForReview(state)) {
    const message =
      "The budget for tuning is spent, since the rest is kept for the final checks. Approve a larger one.";
    return problem("budget", message, "mission approve");
  }
  if (!run || !hasReached(now, withRoom(state, run))) return undefined;
  return problem("until", "The run's time for tuning is over. The next goes on from all that was done.", "mission run");
}

function withRoom(state: ApprovedState, { started, until }: RunTimes): string {
  const longest = Math.max(0, Date.parse(until) - Date.parse(started)) * LARGEST_SHARE_OF_TIME;
  const forReview = state.baseline.criteria.some(isFinalReview) ? durationMs(policyOf(state).sprintTimeout) : 0;
  const forReadings = state.baseline.criteria.reduce((sum, { id }) => {
    const { tuning, varies, wasGap } = criterionState(state, id)?.measured ?? {};
    if (tuning) return sum + tuning.ms * READINGS_TO_COME[varies ? "varying" : "exact"];
    return wasGap ? sum + ROOM_FOR_A_CHECK_MS : sum;
  }, LEAST_ROOM_MS);
  return after(until, -Math.min(longest, forReview + forReadings));
}

function isRestForReview({ approval, baseline, spent, sprints }: ApprovedState): boolean {
  if (!baseline.criteria.some(isFinalReview)) return false;
  const { budget } = approval.mission;
  const kept = Math.min(ROOM_FOR_REVIEW.sprints, Math.floor(budget.sprints * ROOM_FOR_REVIEW.largestShareOfSprints));
  const isNear = (used: number, limit: number | undefined): boolean =>
    limit !== undefined && used >= limit * (1 - ROOM_FOR_REVIEW.shareOfMoney);
  return (
    spent.sprints + sprints.length >= budget.sprints - kept ||
    isNear(spent.usd, budget.usd) ||
    isNear(spent.tokens, budget.tokens)
  );
}
