import { roundedUsd } from "../budget.ts";
import { isOfType, type MissionEvent } from "../event.ts";
import { isSame } from "../same.ts";
import type { Usage } from "../schema/fields.ts";
import type { MissionState } from "../state.ts";

// The running totals: `seen`, `sprintsClosed` and `spent`. Reducers add to them and don't read them, except as is said
// here. The audit relies on that to move a total without folding again.

/** Below this a sum of nanodollars is exact in a float, with room to spare. */
const EXACT_USD = 100_000;
const TENTH_OF_A_NANODOLLAR = 1e-10;

export function spend({ spent }: MissionState, { usd = 0, tokens = 0 }: Usage = {}): void {
  spent.usd = roundedUsd(spent.usd + usd);
  spent.tokens += tokens;
}

/** An old acceptance takes its count of sprints from the state, and how half a nanodollar rounds depends on the sum. */
export function readsTotals(event: MissionEvent): boolean {
  if (isOfType(event, "review.accepted")) return event.data.sprints === undefined;
  const usd = isOfType(event, "sprint.closed", "state.assessed") ? (event.data.usage?.usd ?? 0) : 0;
  return Math.abs(roundedUsd(usd) - usd) > TENTH_OF_A_NANODOLLAR;
}

/**
 * Some events, none of which reads a total, lead from `from` to `end`. If `other` differs from `from` only in its
 * totals, these are the totals that the same events lead to from there. The rest of that state is `end`'s.
 */
export function shiftedTotals(
  { from, end, isBudgetReset }: { from: MissionState; end: MissionState; isBudgetReset: boolean },
  other: MissionState,
): Pick<MissionState, "seen" | "sprintsClosed" | "spent"> | undefined {
  const { seen, sprintsClosed, spent } = other;
  const isExact = spent.usd + end.spent.usd < EXACT_USD && Number.isSafeInteger(spent.tokens + end.spent.tokens);
  if (!isExact || !isSame({ ...from, seen, sprintsClosed, spent }, other)) return undefined;
  const sum = (key: keyof typeof spent): number => spent[key] + (end.spent[key] - from.spent[key]);
  return {
    seen: seen + end.seen - from.seen,
    sprintsClosed: sprintsClosed + end.sprintsClosed - from.sprintsClosed,
    spent: isBudgetReset
      ? { ...end.spent }
      : { sprints: sum("sprints"), usd: roundedUsd(sum("usd")), tokens: sum("tokens") },
  };
}
