import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Result } from "@mission-ledger/core/schema/events";

/** What an event's own ancestors hold, so that a merged branch's report is never taken for a sprint's effect. */
export interface Trail<Sprint> {
  /** Those of the newest report that counts. */
  results: Result[];
  /** The sprints that closed after it. */
  unmeasured: Sprint[];
}

export const NO_TRAIL: Trail<never> = { results: [], unmeasured: [] };

/** After a merge a criterion has passed if it did on any branch, so that losing it is a regression. */
export function trailBefore<Sprint>(trails: Map<string, Trail<Sprint>>, { prev }: LedgerEvent): Trail<Sprint> {
  const branches = prev.map((hash) => trails.get(hash) ?? NO_TRAIL);
  if (branches.length < 2) return branches[0] ?? NO_TRAIL;
  const results = new Map<string, Result>();
  for (const result of branches.flatMap((branch) => branch.results))
    if (!results.get(result.criterion)?.passed) results.set(result.criterion, result);
  return { results: [...results.values()], unmeasured: [...new Set(branches.flatMap(({ unmeasured }) => unmeasured))] };
}
