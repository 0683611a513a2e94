import type { Attempt, Observation } from "@mission-ledger/core/state";
import { counted, listed, shortId } from "@mission-ledger/core/words";
import type { CriterionStatus, GoalStatus, Status } from "./status.ts";
import { given, joined, showCount, showObservation, showTime, showUsd } from "./values.ts";

// The phrases that the terminal, the page and the Markdown share.

export function flagsOf({ regression, held, awaitingReview, flaky }: CriterionStatus): string[] {
  return given([regression && "regression", held && "held", awaitingReview && "awaiting review", flaky && "flaky"]);
}

export function firstAndNow({ first, firstPassed, value, passed }: CriterionStatus): [string, string] {
  const show = (observation: Observation | null): string => (observation === null ? "?" : showObservation(observation));
  return [show(first ?? firstPassed), show(value ?? passed)];
}

/** What needs a person comes first, for a view that has no room for all. */
export function byUrgency(criteria: CriterionStatus[]): CriterionStatus[] {
  const rank = (one: CriterionStatus): number =>
    [one.regression, one.held, one.awaitingReview, !one.passed, one.flaky, true].indexOf(true);
  return criteria.toSorted((one, other) => rank(one) - rank(other));
}

export function passingText(criteria: CriterionStatus[]): string {
  return `${criteria.filter(({ passed }) => passed).length} of ${criteria.length}`;
}

export function goalText({ id, gaps, attempts }: GoalStatus): string {
  const tries = new Map(attempts.map(({ gap, used, allowed }) => [gap, `${used} of ${allowed} tries used`]));
  return `${shortId(id)}: ${listed(gaps.map((gap) => `${gap} (${tries.get(gap) ?? "passes"})`))}`;
}

export function effectText({ before, after, broke = [] }: Pick<Attempt, "before" | "after" | "broke">): string {
  if (after === undefined) return "not measured";
  const change =
    before === after
      ? `still ${after === true ? "passing" : after === false ? "failing" : showObservation(after)}`
      : `${before === undefined ? "?" : showObservation(before)} → ${showObservation(after)}`;
  return broke.length > 0 ? `${change}, broke ${listed(broke)}` : change;
}

export function spentText({ spent, budget }: Pick<Status, "spent" | "budget">): string {
  if (!budget) return "";
  const against = (used: number, limit: number | undefined, show: (amount: number) => string): string =>
    limit === undefined ? (used > 0 ? show(used) : "") : `${show(used)} of ${show(limit)}`;
  const tokens = against(spent.tokens, budget.tokens, showCount);
  return joined([
    `${spent.sprints} of ${counted(budget.sprints, "sprint")}`,
    against(spent.usd, budget.usd, showUsd),
    tokens && `${tokens} tokens`,
    budget.deadline && `deadline ${showTime(budget.deadline)} UTC`,
  ]);
}

export function measuredText(report: NonNullable<Status["report"]>): string {
  return joined([
    `${showTime(report.ts)} UTC`,
    report.void && "void, since protected files changed",
    !report.fresh && "work was recorded since",
    report.supplied && "results supplied",
  ]);
}
