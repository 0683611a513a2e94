import { type ApprovedState, policyOf } from "./approval.ts";
import { liftHint } from "./lift-hint.ts";
import { type Problem, problem } from "./problem.ts";
import { criterionState, type MissionState } from "./state.ts";
import { after, durationMs, earlier, hasReached, later } from "./time.ts";
import { counted } from "./words.ts";

// Which agent takes a sprint, when it must wait, and when to give up on them all. Agents are listed from cheap to strong,
// and each gap has a place in that list. An agent that aborts is paused, for twice as long each time, and the others
// stand in. The run waits only while all are paused, and gives up once nothing but aborts has closed for `outage`.

const FIRST_THROTTLE_MS = 1000;
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 30 * 60 * 1000;

/** How far along the list of agents a gap has moved, from 0. */
export function agentLevel(state: MissionState, gapId: string): number {
  return Math.min(criterionState(state, gapId)?.escalations ?? 0, state.agents.length - 1);
}

/** The gap's own agent, or the next that is free, or else the strongest that is. */
export function agentFor(state: MissionState, gapId: string, now: string): number {
  const level = agentLevel(state, gapId);
  const isFree = state.agents.map(({ until }) => until === null || hasReached(now, until));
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
  const { outage, hasWorked, agents } = state;
  if (!outage) return undefined;
  const { maxAborted, outage: limit } = policyOf(state);
  if (hasReached(outage.newest, after(outage.first, durationMs(limit)))) {
    return `Every sprint has aborted for ${limit} or more, since ${outage.first}`;
  }
  const mayRecover = hasWorked || agents.some(({ aborts }) => aborts === 0);
  return outage.aborts < maxAborted || mayRecover ? undefined : `${counted(outage.aborts, "sprint")} in a row aborted`;
}

/** When the first agent is free again. Null if one has never had to wait. */
export function firstFreeAt({ agents }: MissionState): string | null {
  return agents.reduce((first, { until }) => first && until && earlier(first, until), agents[0]?.until ?? null);
}

/** Why no agent is free, and until when. The deadline ends the wait too. */
export function agentWait(state: ApprovedState, now: string): { reason: string; until: string } | undefined {
  const retryAt = firstFreeAt(state);
  if (retryAt === null || hasReached(now, retryAt)) return undefined;
  const { aborts = 0, throttles = 0 } = state.outage ?? {};
  const until = earlier(retryAt, state.approval.mission.budget.deadline);
  const isPause = aborts > 0 && throttles === 0;
  const why = isPause ? `${counted(aborts, "sprint")} in a row aborted, so the next waits` : "The agent is throttled";
  return { reason: `${why} until ${until}.`, until };
}

/** The host's reset time or a doubling pause, whichever is later, so that a reset in the past makes no hot loop. */
export function nextRetry(state: MissionState, sprint: string, now: string, resetsAt: string): string {
  const agent = state.sprints.find(({ id }) => id === sprint)?.agent ?? 0;
  const throttles = state.agents[agent]?.throttles ?? 0;
  return later(resetsAt, after(now, doubled(FIRST_THROTTLE_MS, throttles)));
}

/** When an agent may try again after so many aborts in a row. The first costs no wait. */
export function pauseEnds(now: string, aborts: number): string | null {
  return aborts < 2 ? null : after(now, doubled(FIRST_PAUSE_MS, aborts - 2));
}

function doubled(ms: number, times: number): number {
  return Math.min(ms * 2 ** times, LONGEST_PAUSE_MS);
}
