import { pauseEnds } from "../agents.ts";
import { agentsOf } from "../approval.ts";
import type { EventOf } from "../event.ts";
import type { AbortCounts, MissionState, OpenSprint } from "../state.ts";
import { hasReached, later } from "../time.ts";

/** Counts aborts for the sprint's agent, and for all agents together. Nothing here makes a wait shorter. */
export function recordAborts(state: MissionState, sprint: OpenSprint, { ts, data }: EventOf<"sprint.closed">): void {
  const agent = state.agents[sprint.agent ?? 0];
  // A new approval has taken its agent off the list.
  if (!agent) return;
  if (data.outcome !== "aborted") {
    agent.aborts = 0;
    agent.throttles = 0;
    state.outage = null;
    state.hasWorked = true;
    return;
  }
  state.outage ??= { aborts: 0, throttles: 0, first: ts, newest: ts };
  state.outage.newest = ts;
  if (!sprint.sawAbort) {
    for (const counts of [state.outage, agent]) counts[data.retryAt === undefined ? "aborts" : "throttles"] += 1;
    for (const other of state.sprints) if (other.agent === sprint.agent) other.sawAbort = true;
  }
  const until = waitEnds(agent, ts, data.retryAt);
  if (until !== null) agent.until = later(until, agent.until);
}

/** A `retryAt` that has passed already would make a hot loop that no budget ends. */
function waitEnds({ aborts, throttles }: AbortCounts, now: string, retryAt: string | undefined): string | null {
  if (retryAt === undefined) return pauseEnds(now, aborts);
  return hasReached(now, retryAt) ? pauseEnds(now, throttles) : retryAt;
}

export function forgetAborts(state: MissionState): void {
  const length = Math.max(1, state.approval ? agentsOf(state.approval.mission).length : 0);
  state.agents = Array.from({ length }, () => ({ aborts: 0, throttles: 0, until: null }));
  state.outage = null;
}
