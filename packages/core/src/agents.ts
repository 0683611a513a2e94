import { type ApprovedState, agentsOf, isVersion2, policyOf } from "./approval.ts";
import { DEFAULT_OUTAGE } from "./defaults.ts";
import { liftHint } from "./hold.ts";
import { type Problem, problem } from "./problem.ts";
import type { AgentHealth, MissionState } from "./state.ts";
import { after, durationMs, earlier, hasReached, later } from "./time.ts";
import { counted } from "./words.ts";

// Which agent takes a sprint, when it must wait, and when to give up on them all.

const FIRST_THROTTLE_MS = 1000;
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 30 * 60 * 1000;

/** One for each of the mission's agents. A mission that names none is worked on by its caller's. */
export function healthOf({ approval, health }: MissionState): AgentHealth[] {
  const length = Math.max(1, approval ? agentsOf(approval.mission).length : 0);
  return Array.from({ length }, (_, agent) => health?.[agent] ?? { aborts: 0, throttles: 0, until: null });
}

/** How far along the list of agents a gap has moved, from 0. */
export function agentLevel(state: MissionState, gapId: string): number {
  return Math.min(state.escalated?.find(({ gap }) => gap === gapId)?.agent ?? 0, healthOf(state).length - 1);
}

/** The gap's own agent, or the next that is free, or else the strongest that is. */
export function agentFor(state: MissionState, gapId: string, now: string): number {
  const level = agentLevel(state, gapId);
  const isFree = healthOf(state).map(({ until }) => until === null || hasReached(now, until));
  return isFree.includes(true, level) ? isFree.indexOf(true, level) : isFree.lastIndexOf(true);
}

export function agentFailingProblem(state: MissionState): Problem | undefined {
  const what = whatHasAborted(state);
  if (what === undefined) return undefined;
  const last = state.attempts.at(-1);
  const note = last?.findings?.find(({ kind }) => kind === "agent-error")?.detail ?? last?.note;
  return problem("agent-failing", `${what}.${note ? ` The last: ${note}` : ""}`, liftHint(undefined));
}

function whatHasAborted(state: MissionState): string | undefined {
  const { maxAborted, outage: limit = DEFAULT_OUTAGE } = policyOf(state);
  const { aborts, outage, hasWorked } = state;
  if (outage && hasReached(outage.newest, after(outage.first, durationMs(limit)))) {
    return `Every sprint has aborted for ${limit} or more, since ${outage.first}`;
  }
  const mayRecover = isVersion2(state) && (hasWorked || healthOf(state).some((agent) => agent.aborts === 0));
  return aborts < maxAborted || mayRecover ? undefined : `${counted(aborts, "sprint")} in a row aborted`;
}

/** Why no agent is free, and until when. The deadline ends the wait too. */
export function agentWait(state: ApprovedState, now: string): { reason: string; until: string } | undefined {
  const { retryAt, approval, aborts, throttles } = state;
  if (retryAt === null || hasReached(now, retryAt)) return undefined;
  const until = earlier(retryAt, approval.mission.budget.deadline);
  const isPause = aborts > 0 && throttles === 0;
  const why = isPause ? `${counted(aborts, "sprint")} in a row aborted, so the next waits` : "The agent is throttled";
  return { reason: `${why} until ${until}.`, until };
}

/** The host's reset time or a doubling pause, whichever is later, so that a reset in the past makes no hot loop. */
export function nextRetry(state: MissionState, sprint: string, now: string, resetsAt: string): string {
  const agent = state.sprints.find(({ id }) => id === sprint)?.agent;
  const { throttles } = (agent === undefined ? undefined : state.health?.[agent]) ?? state;
  return later(resetsAt, after(now, doubled(FIRST_THROTTLE_MS, throttles)));
}

/** When an agent may try again after so many aborts in a row. The first costs no wait. */
export function pauseEnds(now: string, aborts: number): string | null {
  return aborts < 2 ? null : after(now, doubled(FIRST_PAUSE_MS, aborts - 2));
}

function doubled(ms: number, times: number): number {
  return Math.min(ms * 2 ** times, LONGEST_PAUSE_MS);
}
