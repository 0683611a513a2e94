import type { ApprovedState } from "./approval.ts";
import { type Problem, problem } from "./problem.ts";
import type { Usage } from "./schema/fields.ts";
import { freeSlots } from "./sprint.ts";
import { hasReached } from "./time.ts";
import { counted } from "./words.ts";

const NANODOLLARS = 1e9;
const RESET = "mission approve --reset-budget";

export function budgetProblem(state: ApprovedState, now: string): Problem | undefined {
  const spent = whatIsSpent(state, now);
  if (spent === undefined) return undefined;
  const message = `The budget is spent: ${spent}. Approve a larger one, or count from zero with --reset-budget.`;
  return problem("budget", message, RESET);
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

/** What is left of the budget may all be promised to the sprints that are open. */
export function reservedProblem(state: ApprovedState): Problem | undefined {
  const { spent, sprints, approval } = state;
  if (spent.sprints + sprints.length < approval.mission.budget.sprints && unreservedUsd(state) !== 0) return undefined;
  return problem("sprint-open", "The open sprints may use all that is left of the budget.", "mission tick");
}

/** What the next sprint may spend, if there is a budget in dollars. */
export function usdShare(state: ApprovedState): number | undefined {
  const usd = unreservedUsd(state);
  return usd && usd / freeSlots(state);
}

function unreservedUsd({ approval, spent, sprints }: ApprovedState): number | undefined {
  const { usd } = approval.mission.budget;
  const promised = sprints.reduce((sum, sprint) => sum + (sprint.usd ?? 0), spent.usd);
  return usd && Math.max(0, roundedUsd(usd - promised));
}

/** Rounded, so that ten sprints at $0.10 spend a budget of $1; capped, since JSON has no Infinity. */
export function roundedUsd(usd: number): number {
  return Math.min(Math.round(usd * NANODOLLARS) / NANODOLLARS, Number.MAX_VALUE);
}

/** A sum is absent if nobody reported a part of it. */
export function totalUsage(usages: (Usage | undefined)[]): Usage {
  const total: Usage = {};
  for (const usage of usages) {
    if (usage?.usd !== undefined) total.usd = (total.usd ?? 0) + usage.usd;
    if (usage?.tokens !== undefined) total.tokens = (total.tokens ?? 0) + usage.tokens;
  }
  return total;
}
