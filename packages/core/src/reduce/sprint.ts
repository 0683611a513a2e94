import type { EventOf } from "../event.ts";
import type { EventData } from "../schema/events.ts";
import type { Usage } from "../schema/fields.ts";
import type { MissionState, OpenSprint, Spent } from "../state.ts";
import { recordAttempt } from "./recent.ts";
import { recorded } from "./recorded.ts";
import { claimReview } from "./review.ts";

const NANODOLLARS = 1e9;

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

export function sprintClosed(state: MissionState, { data }: EventOf<"sprint.closed">): void {
  // Two branches can close the same sprint. It counts once, but what either spent is gone.
  const sprint = state.sprints.find(({ id }) => id === data.sprint);
  state.sprints = state.sprints.filter(({ id }) => id !== data.sprint);
  if (sprint && data.outcome !== "aborted") countTry(state, sprint);
  if (data.outcome === "skipped") return;
  state.seen += 1;
  state.sprintsClosed += 1;
  spend(state.spent, data.usage);
  if (!sprint) return;
  state.spent.sprints += 1;
  countAborts(state, data);
  recordAttempt(state, sprint, data);
  if (data.outcome === "done") claimReview(state, sprint.gap);
}

function countTry(state: MissionState, sprint: OpenSprint): void {
  const gap = state.goal?.id === sprint.goal ? state.goal.gaps.find(({ id }) => id === sprint.gap) : undefined;
  if (!gap) return;
  gap.tries += 1;
  gap.attempts += 1;
  gap.intents = gap.intents.filter(({ id }) => id !== sprint.intent);
}

function spend(spent: Spent, { usd = 0, tokens = 0 }: Usage = {}): void {
  // Rounded, so that ten sprints at $0.10 spend a budget of $1; capped, since JSON has no Infinity.
  spent.usd = Math.min(Math.round((spent.usd + usd) * NANODOLLARS) / NANODOLLARS, Number.MAX_VALUE);
  spent.tokens += tokens;
}

function countAborts(state: MissionState, { outcome, retryAt }: EventData<"sprint.closed">): void {
  state.retryAt = outcome === "aborted" ? (retryAt ?? null) : null;
  if (outcome !== "aborted") {
    state.aborts = 0;
    state.throttles = 0;
  } else if (retryAt === undefined) state.aborts += 1;
  else state.throttles += 1;
}
