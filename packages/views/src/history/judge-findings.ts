import { isOfType } from "@mission-ledger/core/event";
import { resultFor } from "@mission-ledger/core/gaps";
import { isFinalReview } from "@mission-ledger/core/votes";
import type { History } from "./history.ts";

const MOST_SHOWN = 3;

/** The last few things that a final review refused the work for, before its newest verdict. Oldest first. */
export function earlierFindings({ state, events }: History, id: string): string[] {
  if (!state.baseline?.criteria.some((one) => one.id === id && isFinalReview(one))) return [];
  const verdicts = events.flatMap((event) => {
    const result = isOfType(event, "state.assessed") ? resultFor(event.data.results, id) : undefined;
    return result && !result.standing ? result : [];
  });
  return [...new Set(verdicts.slice(0, -1).flatMap(({ passed, cause }) => (passed ? [] : (cause ?? []))))].slice(
    -MOST_SHOWN,
  );
}
