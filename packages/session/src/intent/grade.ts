import type { Completion } from "./completion.ts";
import type { ContractOutcome } from "./contract-events.ts";
import type { Pivot } from "./route.ts";

export type Dimensions = ContractOutcome["dimensions"];

export const DIMENSIONS = ["task", "category", "completion", "commits", "route"] as const;

const WEIGHTS = { task: 0.2, category: 0.05, completion: 0.5, commits: 0.25 } as const;
const NOOP_CEILING = 0.3;
const KEPT_AFTER_PIVOT = { explained: 0.8, unexplained: 0.55 };

export const COMPLETION_SCORES: Record<Completion, number> = {
  completed_full: 1,
  completed_partial: 0.5,
  blocked: 0.2,
  noop: 0,
};

export function routeScore(pivots: Pick<Pivot, "explained">[]): number {
  return pivots.reduce((score, { explained }) => score * KEPT_AFTER_PIVOT[explained ? "explained" : "unexplained"], 1);
}

/** The route multiplies the mean of the others. As one more term, it would pay a session for staying put and doing nothing. */
export function gradeOf(dimensions: Dimensions, state: Completion): number {
  let [earned, possible] = [0, 0];
  for (const [name, weight] of Object.entries(WEIGHTS)) {
    const { score } = dimensions[name as keyof typeof WEIGHTS];
    earned += weight * (score ?? 0);
    if (score !== null) possible += weight;
  }
  const mean = Math.min(earned / possible, state === "noop" ? NOOP_CEILING : 1);
  return rounded(mean * (dimensions.route.score ?? 1));
}

export function rounded(share: number): number {
  return Math.round(share * 1000) / 1000;
}
