import type { EventOf } from "../event.ts";
import { isLastRound } from "../hold.ts";
import { withLessons } from "../lessons.ts";
import { MAX_UNFINISHED } from "../limits.ts";
import { kindOf } from "../method.ts";
import type { EventData } from "../schema/events.ts";
import { criterionOf, criterionState, type GoalGap, type MissionState, type OpenSprint } from "../state.ts";
import { after, hasReached } from "../time.ts";
import { recordAborts } from "./aborts.ts";
import { environmentWorkedIn } from "./environment.ts";
import { recordGoingNowhere } from "./nowhere.ts";
import { recordAttempt } from "./recent.ts";
import { recorded } from "./recorded.ts";
import { claimReview } from "./review.ts";
import { spend } from "./totals.ts";

// A close is counted three ways, each by its own rule: as one of its gap's tries, against the budget, and against the
// patience. Work counts for all three. An abort or an interruption counts for less, so that an outage costs no night.

/** An abort that took this long may have cost money that it never reported. */
const FREE_ABORT_MS = 5 * 60 * 1000;

type Closed = EventData<"sprint.closed">;

export function intentCreated(state: MissionState, { id, data }: EventOf<"intent.created">): void {
  const gap = state.goal?.id === data.goal ? state.goal.gaps.find((one) => one.id === data.gap) : undefined;
  if (!gap) return;
  gap.intents.push({ id, target: data.target, reason: data.reason });
  if (data.extra) gap.extraIntents += 1;
}

export function planCreated(state: MissionState, event: EventOf<"plan.created">): void {
  const gap = state.goal?.gaps.find(({ intents }) => intents.some((intent) => intent.id === event.data.intent));
  const sprint = recorded(event) as OpenSprint;
  sprint.goal = gap && state.goal ? state.goal.id : null;
  sprint.gap = gap?.id ?? null;
  state.sprints.push(sprint);
}

export function sprintWaiting(state: MissionState, { data }: EventOf<"sprint.waiting">): void {
  const sprint = state.sprints.find(({ id }) => id === data.sprint);
  if (sprint) sprint.waiting = { reason: data.reason, files: data.files ?? [] };
}

export function sprintClosed(state: MissionState, event: EventOf<"sprint.closed">): void {
  const { data } = event;
  // Two branches can close the same sprint. It counts once, but what either spent is gone.
  const sprint = state.sprints.find(({ id }) => id === data.sprint);
  state.sprints = state.sprints.filter(({ id }) => id !== data.sprint);
  const gap =
    sprint && state.goal?.id === sprint.goal ? state.goal.gaps.find(({ id }) => id === sprint.gap) : undefined;
  if (sprint && gap) recordTry(state, gap, sprint, data);
  if (data.outcome === "skipped") return;
  state.seen += 1;
  state.sprintsClosed += 1;
  spend(state, data.usage);
  recordSkippedHook(state, data);
  if (!sprint) return;
  recordAttempt(state, sprint, data);
  if (data.learned) state.lessons = withLessons(state.lessons ?? [], sprint.id, data.learned);
  if (usesBudget(sprint, event)) state.spent.sprints += 1;
  if (data.interrupted) return;
  recordAborts(state, sprint, event);
  if (data.outcome !== "aborted") {
    state.sprintsWithoutProgress += 1;
    environmentWorkedIn(state);
  }
  recordGoingNowhere(state, sprint, data);
  recordOnCriterion(state, sprint, data);
}

function recordSkippedHook(state: MissionState, { landed, commits: [commit] = [], findings }: Closed): void {
  if (landed && commit !== undefined && findings?.some(({ kind }) => kind === "hook-skipped"))
    state.skippedHookSince ??= commit;
}

/** A sprint that uses no try leaves its intent waiting for the next. */
function recordTry(state: MissionState, gap: GoalGap, sprint: OpenSprint, closed: Closed): void {
  if (closed.interrupted || closed.retryAt !== undefined) return;
  // An abort uses a try so that other gaps get their turn. In the last round that would give a gap up untried.
  if (closed.outcome === "aborted" && isLastRound(state)) return;
  const hasWorked = closed.outcome === "done" || closed.outcome === "failed";
  const unfinished = gap.unfinished ?? 0;
  gap.goesOn = hasWorked && closed.unfinished === true && !closed.question && unfinished < MAX_UNFINISHED;
  if (gap.goesOn) gap.unfinished = unfinished + 1;
  else if (!gap.conflicted && closed.findings?.some(({ kind }) => kind === "conflict")) gap.conflicted = true;
  else {
    gap.tries += 1;
    gap.attempts += 1;
    gap.intents = gap.intents.filter(({ id }) => id !== sprint.intent);
    if (hasWorked && !closed.question) gap.worked = true;
  }
}

function usesBudget(sprint: OpenSprint, { ts, data }: EventOf<"sprint.closed">): boolean {
  if (data.outcome !== "aborted" || data.usesBudget) return true;
  return Boolean(data.usage?.usd || data.usage?.tokens) || hasReached(ts, after(sprint.ts, FREE_ABORT_MS));
}

/** A question for a person, a review that is claimed, or a verdict that is owed. */
function recordOnCriterion(state: MissionState, { id, gap, goal }: OpenSprint, closed: Closed): void {
  const { outcome, question, unfinished, landed } = closed;
  const record = criterionState(state, gap);
  if (!record) return;
  if (question && !record.skipped) record.question = { gap: record.id, text: question, sprint: id, goal };
  if (outcome === "done" && !unfinished && !question) claimReview(state, gap);
  const isJudged = kindOf(criterionOf(state, gap)) === "judge";
  if (isJudged && outcome !== "aborted" && landed !== false) record.awaitsJudge = true;
}
