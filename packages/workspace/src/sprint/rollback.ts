import type { ApprovedState } from "@mission-ledger/core/approval";
import { brokenBetween, resultFor } from "@mission-ledger/core/gaps";
import { shortfallOf } from "@mission-ledger/core/progress";
import { resultOf } from "@mission-ledger/core/results";
import type { Reading } from "@mission-ledger/core/schema/commands";
import { listed } from "@mission-ledger/core/words";

/** Why a sprint must be undone, given the report before it and the readings after it. Undefined if it stands. */
export function condemnation(state: ApprovedState, gap: string, readings: Reading[]): string | undefined {
  const { criteria } = state.baseline;
  const before = state.report?.results ?? [];
  const after = criteria.flatMap(
    (one) =>
      resultOf(
        state,
        one,
        readings.find(({ criterion }) => criterion === one.id),
      ) ?? [],
  );
  const isMeasured = (id: string): boolean => readings.some(({ criterion }) => criterion === id);
  const broken = brokenBetween(before, after).filter(isMeasured);
  if (broken.length > 0) return `it caused a regression in ${listed(broken)}`;
  if (state.approval.mission.rollback !== "worse") return undefined;

  const criterion = criteria.find(({ id }) => id === gap);
  const [was, is] = [resultFor(before, gap), resultFor(after, gap)];
  // A measure that has stopped giving a value is worse than any value.
  const isWorse =
    (shortfallOf(criterion, is) ?? Number.POSITIVE_INFINITY) >
    (shortfallOf(criterion, was) ?? Number.POSITIVE_INFINITY);
  return isWorse ? `it made ${gap} worse, from ${was?.value} to ${is?.value ?? "no value"}` : undefined;
}
