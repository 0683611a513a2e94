import { isVersion2 } from "../approval.ts";
import type { EventOf } from "../event.ts";
import { MAX_UNFINISHED } from "../limits.ts";
import type { EventData } from "../schema/events.ts";
import type { GoalGap, MissionState, OpenSprint } from "../state.ts";
import { after, hasReached } from "../time.ts";
import { countAborts, recordHealth } from "./aborts.ts";
import { recordAttempt } from "./recent.ts";
import { recorded } from "./recorded.ts";
import { claimReview } from "./review.ts";
import { questionAsked } from "./steering.ts";
import { spend } from "./totals.ts";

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
  state.sprints.push(
    Object.assign(recorded(event), { goal: gap && state.goal ? state.goal.id : null, gap: gap?.id ?? null }),
  );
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
  if (sprint && gap) {
    if (isVersion2(state)) chargeGap(gap, sprint, data);
    else if (data.outcome !== "aborted") useTry(gap, sprint);
  }
  if (data.outcome === "skipped") return;
  state.seen += 1;
  state.sprintsClosed += 1;
  spend(state, data.usage);
  if (!sprint) return;
  recordAttempt(state, sprint, data);
  if (isVersion2(state)) chargeNight(state, sprint, event);
  else {
    state.spent.sprints += 1;
    countAborts(state, data);
  }
  if (data.outcome === "done" && !(data.unfinished || data.question || data.interrupted))
    claimReview(state, sprint.gap);
}

function useTry(gap: GoalGap, sprint: OpenSprint): void {
  gap.tries += 1;
  gap.attempts += 1;
  gap.intents = gap.intents.filter(({ id }) => id !== sprint.intent);
}

/** Version 2. A sprint that uses no try leaves its intent waiting for the next. */
function chargeGap(gap: GoalGap, sprint: OpenSprint, closed: Closed): void {
  if (closed.interrupted || closed.retryAt !== undefined) return;
  const hasWorked = closed.outcome === "done" || closed.outcome === "failed";
  const unfinished = gap.unfinished ?? 0;
  gap.goesOn = hasWorked && closed.unfinished === true && !closed.question && unfinished < MAX_UNFINISHED;
  if (gap.goesOn) gap.unfinished = unfinished + 1;
  else if (!gap.conflicted && closed.findings?.some(({ kind }) => kind === "conflict")) gap.conflicted = true;
  else {
    useTry(gap, sprint);
    if (hasWorked && !closed.question) gap.worked = true;
  }
}

/** Version 2: what a close does to the budget, the patience, the agents and the person's inbox. */
function chargeNight(state: MissionState, sprint: OpenSprint, event: EventOf<"sprint.closed">): void {
  const { outcome, usage, interrupted, question } = event.data;
  const isAbort = outcome === "aborted";
  const hasCost = Boolean(usage?.usd || usage?.tokens) || hasReached(event.ts, after(sprint.ts, FREE_ABORT_MS));
  if (!isAbort || hasCost) state.spent.sprints += 1;
  if (interrupted) return;
  recordHealth(state, sprint, event);
  if (!isAbort) state.sinceNews = (state.sinceNews ?? 0) + 1;
  const criterion = state.baseline?.criteria.find(({ id }) => id === sprint.gap);
  if (!criterion) return;
  if (question) questionAsked(state, { gap: criterion.id, text: question, sprint: sprint.id, goal: sprint.goal });
  if (criterion.judge !== undefined && !isAbort && event.data.landed !== false)
    state.unjudged = [...new Set([...(state.unjudged ?? []), criterion.id])];
}
