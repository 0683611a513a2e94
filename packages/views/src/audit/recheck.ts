import { pinsProblem } from "@mission-ledger/core/fresh";
import { type Problem, problem } from "@mission-ledger/core/problem";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Result } from "@mission-ledger/core/schema/events";
import { listed } from "@mission-ledger/core/words";

/** The newest report, beside a measurement taken just now. */
export interface Recheck {
  results: { criterion: string; reported: Result | null; now: Reading }[];
  changedPins: string[];
  problems: Problem[];
}

/** A pass on changed protected files confirms nothing, so those are a problem too. */
export function compareWithReport(reported: Result[], readings: Reading[], changedPins: string[]): Recheck {
  const byCriterion = new Map(reported.map((result) => [result.criterion, result]));
  const results = readings.map((now) => ({
    criterion: now.criterion,
    reported: byCriterion.get(now.criterion) ?? null,
    now,
  }));
  const lost = results.filter(({ reported, now }) => reported?.passed && !now.passed).map(({ criterion }) => criterion);
  const problems = [
    lost.length > 0
      ? problem("recheck-failed", `Passed in the newest report, and failing now: ${listed(lost)}.`)
      : undefined,
    pinsProblem(changedPins),
  ];
  return { results, changedPins, problems: problems.filter((one) => one !== undefined) };
}
