import { type ApprovedState, editProblem, policyOf } from "@mission-ledger/core/approval";
import { breakerProblem } from "@mission-ledger/core/breaker";
import { budgetProblem } from "@mission-ledger/core/budget";
import { pickable, pickGoalProblem } from "@mission-ledger/core/derive";
import { allHeldProblem, lastRetired } from "@mission-ledger/core/hold";
import { waitsFor } from "@mission-ledger/core/order";
import { stalledProblem } from "@mission-ledger/core/patience";
import { problem } from "@mission-ledger/core/problem";
import { proposalsProblem, proposalsThatAre } from "@mission-ledger/core/proposals";
import { stoppedEarly } from "@mission-ledger/core/repeats";
import { reviewsOwed } from "@mission-ledger/core/review";
import { skippedHookProblem } from "@mission-ledger/core/skipped-hook";
import type { Eval, Report } from "@mission-ledger/core/state";
import { personProblem, questionOf } from "@mission-ledger/core/steering";
import { after, durationMs, hasReached } from "@mission-ledger/core/time";
import { counted, listed } from "@mission-ledger/core/words";
import { assess, unlessFilesChanged } from "./measuring.ts";
import type { Observed } from "./observed.ts";
import { type BlockDetails, blocked, blockedIf, type Step } from "./step.ts";

/** No goal is in flight, and the newest eval is of the fresh report, for the whole mission. */
export function missionStep(state: ApprovedState, report: Report, made: Eval, observed: Observed): Step {
  const goal = lastRetired(state);
  const lift: BlockDetails = { grant: "GOALS", ...(goal && { goal }), gaps: made.gaps.map(({ id }) => id) };
  const verdict = made.met
    ? met(state, report, observed)
    : (waitForPerson(state, made, lift) ??
      blockedIf(breakerProblem(state), lift) ??
      blockedIf(allHeldProblem(state, made.gaps), lift));
  return (
    unlessFilesChanged(state, report, observed, verdict) ??
    blockedIf(budgetProblem(state, observed.now)) ??
    unlessFilesChanged(state, report, observed, blockedIf(stalledProblem(state), lift)) ??
    blockedIf(pickGoalProblem(state, made.gaps), { gaps: pickable(state, made.gaps) }) ??
    deriveGoal(state, made)
  );
}

function waitForPerson(state: ApprovedState, { gaps }: Eval, lift: BlockDetails): Step | undefined {
  const asked = gaps.map(({ id }) => id).filter((id) => questionOf(state, id));
  const waiting = personProblem(state, gaps);
  if (waiting?.code === "needs-review")
    return blocked(waiting, {
      gaps: reviewsOwed(
        state,
        gaps.flatMap(({ id }) => waitsFor(state, id)),
      ),
    });
  return blockedIf(waiting, asked.length > 0 ? { ...lift, gaps: asked } : lift);
}

function met(state: ApprovedState, report: Report, { now, mission }: Observed): Step {
  if (!report.confirm) return assess(state, "Everything passes, so it is measured once more from nothing.");
  const { cadence } = policyOf(state);
  if (cadence !== undefined && hasReached(now, after(report.ts, durationMs(cadence)))) {
    return assess(state, `The mission is measured again every ${cadence}.`);
  }
  const refused = blockedIf(skippedHookProblem(state));
  if (refused) return refused;
  const gaps = reviewsOwed(state);
  const proposals = proposalsThatAre(state, "waiting").map(({ sprint }) => sprint);
  const unaccepted = proposalsProblem(state, gaps);
  if (unaccepted) return blocked(unaccepted, { proposals, ...(gaps.length > 0 && { gaps }) });
  if (gaps.length === 0)
    return (
      blockedIf(editProblem(state, mission)) ?? { action: "DONE", role: "human", reason: doneReason(state, report) }
    );
  const message = `Everything else passes. A person must accept or reject: ${listed(gaps)}.`;
  return blocked(problem("needs-review", message, `mission accept ${gaps[0]}`), { gaps });
}

function doneReason(state: ApprovedState, report: Report): string {
  const counts = stoppedEarly(state, report).map(({ id, runs }) => `${id} passed ${counted(runs, "time")} running`);
  if (counts.length === 0) return "Every criterion passes.";
  const asked = policyOf(state).confirmRuns;
  return `Every criterion passes. In the five minutes that a check is repeated for, ${listed(counts)}, and not ${asked}.`;
}

function deriveGoal(state: ApprovedState, made: Eval): Step {
  return {
    action: "DERIVE_GOAL",
    role: "mission-planner",
    reason: `No goal is in flight, and there are gaps to work on: ${listed(pickable(state, made.gaps))}.`,
    eval: made.id,
    argv: ["goal", "derive", "--eval", made.id],
    command: { type: "deriveGoal", eval: made.id },
  };
}
