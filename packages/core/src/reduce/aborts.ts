import { healthOf, pauseEnds } from "../agents.ts";
import type { EventOf } from "../event.ts";
import type { EventData } from "../schema/events.ts";
import type { AgentHealth, MissionState, OpenSprint } from "../state.ts";
import { earlier, hasReached, later } from "../time.ts";

type Counts = Pick<AgentHealth, "aborts" | "throttles">;

/** Version 1 has one agent, and no pause. */
export function countAborts(state: MissionState, closed: EventData<"sprint.closed">): void {
  state.retryAt = closed.outcome === "aborted" ? (closed.retryAt ?? null) : null;
  count(state, closed);
}

/** Version 2 counts for each agent as well as for them all. Nothing here makes a wait shorter. */
export function recordHealth(state: MissionState, sprint: OpenSprint, { ts, data }: EventOf<"sprint.closed">): void {
  const health = healthOf(state);
  const agent = health[sprint.agent ?? 0];
  // A new approval has taken its agent off the list.
  if (!agent) return;
  const isAbort = data.outcome === "aborted";
  if (!(isAbort && sprint.sawAbort)) {
    count(state, data);
    count(agent, data);
    if (isAbort) for (const other of state.sprints) if (other.agent === sprint.agent) other.sawAbort = true;
  }
  state.hasWorked ||= !isAbort;
  state.outage = isAbort ? { first: state.outage?.first ?? ts, newest: ts } : null;
  const until = isAbort ? waitEnds(agent, ts, data.retryAt) : null;
  if (until !== null) agent.until = later(until, agent.until);
  state.health = health;
  state.retryAt = health.map((one) => one.until).reduce((one, other) => one && other && earlier(one, other));
}

/** A `retryAt` that has passed already would make a hot loop that no budget ends. */
function waitEnds({ aborts, throttles }: Counts, now: string, retryAt: string | undefined): string | null {
  if (retryAt === undefined) return pauseEnds(now, aborts);
  return hasReached(now, retryAt) ? pauseEnds(now, throttles) : retryAt;
}

function count(counts: Counts, { outcome, retryAt }: EventData<"sprint.closed">): void {
  if (outcome !== "aborted") {
    counts.aborts = 0;
    counts.throttles = 0;
  } else if (retryAt === undefined) counts.aborts += 1;
  else counts.throttles += 1;
}

export function forgetAborts(state: MissionState): void {
  state.aborts = 0;
  state.throttles = 0;
  state.retryAt = null;
  state.health &&= [];
  state.outage &&= null;
}
