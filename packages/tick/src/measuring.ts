import { type ApprovedState, policyOf } from "@mission-ledger/core/approval";
import { isConfirming } from "@mission-ledger/core/fresh";
import { problem } from "@mission-ledger/core/problem";
import { goalInFlight, type Report } from "@mission-ledger/core/state";
import { listed, shortId } from "@mission-ledger/core/words";
import type { Observed } from "./observed.ts";
import { blocked, type Step } from "./step.ts";

export function assess(state: ApprovedState, reason: string, how?: { final: true }): Step {
  const command = {
    type: "assess",
    baseline: state.baseline.id,
    seen: state.seen,
    ...(isConfirming(state) && { confirm: true }),
    ...how,
  } as const;
  return { action: "ASSESS", role: "state-assessor", reason, argv: ["assess"], command };
}

export function evaluate(state: ApprovedState, report: Report): Step {
  const goal = goalInFlight(state)?.id ?? null;
  return {
    action: "EVALUATE",
    role: "evaluator",
    reason: `The newest report has not been evaluated for ${goal ? `goal ${shortId(goal)}` : "the whole mission"}.`,
    argv: ["evaluate"],
    command: { type: "evaluate", state: report.id, goal },
  };
}

/** A verdict stands only on the files that were measured: a break by hand is caught, and so is a fix. */
export function unlessFilesChanged(
  state: ApprovedState,
  report: Report,
  observed: Observed,
  verdict: Step | undefined,
): Step | undefined {
  if (!verdict || report.tree === undefined) return verdict;
  const tree = typeof observed.tree === "function" ? observed.tree() : observed.tree;
  if (tree === undefined || tree === report.tree) return verdict;
  const { outdated = 0, files = [] } = observed.handouts ?? {};
  if (outdated <= policyOf(state).maxHandouts) return assess(state, "The files have changed since they were measured.");
  const message = `${outdated} reports in a row were outdated by files that keep changing: ${listed(files)}. Stop what writes them, or add them to .gitignore.`;
  return blocked(problem("tree-unstable", message, "mission run"), { files });
}
