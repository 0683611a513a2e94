import { type ApprovedState, policyOf } from "./approval.ts";
import { liftHint } from "./hold.ts";
import { type Problem, problem } from "./problem.ts";
import type { MissionState } from "./state.ts";
import { after, earlier, hasReached } from "./time.ts";
import { counted } from "./words.ts";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30 * 60 * 1000;

export function budgetProblem(state: ApprovedState, now: string): Problem | undefined {
  const spent = whatIsSpent(state, now);
  return spent === undefined
    ? undefined
    : problem("budget", `The budget is spent: ${spent}. A new approval counts from zero.`, "mission approve");
}

function whatIsSpent({ approval, spent }: ApprovedState, now: string): string | undefined {
  const { sprints, usd, tokens, deadline } = approval.mission.budget;
  if (deadline !== undefined && hasReached(now, deadline))
    return `its deadline, ${deadline}, has passed and must be moved`;
  if (spent.sprints >= sprints) return `${spent.sprints} of ${counted(sprints, "sprint")}`;
  if (usd !== undefined && spent.usd >= usd) return `$${spent.usd.toFixed(2)} of $${usd.toFixed(2)}`;
  if (tokens !== undefined && spent.tokens >= tokens) return `${spent.tokens} of ${counted(tokens, "token")}`;
  return undefined;
}

export function agentFailingProblem(state: MissionState): Problem | undefined {
  if (state.aborts < policyOf(state).maxAborted) return undefined;
  const last = state.attempts.at(-1);
  const note = last?.findings?.find(({ kind }) => kind === "agent-error")?.detail ?? last?.note;
  const message = `${counted(state.aborts, "sprint")} in a row aborted.${note ? ` The last: ${note}` : ""}`;
  return problem("agent-failing", message, liftHint(undefined));
}

/** When the wait for a throttled agent ends, if it hasn't. The deadline ends it too. */
export function throttledUntil({ retryAt, approval }: ApprovedState, now: string): string | undefined {
  return retryAt === null || hasReached(now, retryAt) ? undefined : earlier(retryAt, approval.mission.budget.deadline);
}

/** The host's reset time or a doubling pause, whichever is later, so that a reset in the past makes no hot loop. */
export function nextRetry(state: MissionState, now: string, resetsAt: string | undefined): string {
  const pauseEnds = after(now, Math.min(FIRST_PAUSE_MS * 2 ** state.throttles, LONGEST_PAUSE_MS));
  return resetsAt !== undefined && hasReached(resetsAt, pauseEnds) ? resetsAt : pauseEnds;
}
