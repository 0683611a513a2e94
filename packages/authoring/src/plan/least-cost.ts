import { kindOf } from "@mission-ledger/core/method";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { isFinalReview } from "@mission-ledger/core/votes";

/** What a night costs if each gap takes one try and no judge says no. */
export interface LeastCost {
  sprints: number;
  verdicts: number;
}

/** `fresh` are the criteria that no night has met yet, and `failing` those whose commands are known to fail. */
export function leastCost(all: Criterion[], fresh: Criterion[], failing: string[]): LeastCost {
  const toJudge = fresh.filter((one) => kindOf(one) === "judge" && !isFinalReview(one));
  const toClaim = fresh.filter((one) => kindOf(one) === "review" && !one.manual);
  return {
    sprints: toJudge.length + toClaim.length + failing.length,
    // One after its sprint, and for every judged criterion one on the final code.
    verdicts: toJudge.length + all.filter((one) => kindOf(one) === "judge").length,
  };
}
