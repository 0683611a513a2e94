import type { ApprovedState } from "@mission-ledger/core/approval";
import type { ProblemCode } from "@mission-ledger/core/codes";
import type { Report } from "@mission-ledger/core/state";
import { earlier, hasReached } from "@mission-ledger/core/time";
import { beingTuned, tuningEnds } from "@mission-ledger/core/tuning";
import { listed } from "@mission-ledger/core/words";
import { assess } from "./measuring.ts";
import type { Observed } from "./observed.ts";
import type { Step } from "./step.ts";

/** The blocks that say that the night has done what it could. */
const SPENT: readonly ProblemCode[] = ["budget", "until", "stalled", "gaps-held", "goals-failed"];

/** Before a night ends with an open-ended number, a final report says whether that has gained. */
export function endingTheTuning(state: ApprovedState, report: Report, { now, run }: Observed, step: Step): Step {
  const tuned = beingTuned(state);
  if (tuned.length === 0) return step;
  if (step.action === "WAIT") {
    const ends = tuningEnds(state, run);
    return ends === undefined || hasReached(now, ends) ? step : { ...step, until: earlier(step.until, ends) };
  }
  if (step.action !== "BLOCKED" || !SPENT.includes(step.cause) || state.sprints.length > 0) return step;
  if (report.final || report.confirm)
    return { ...step, reason: `${step.reason} Fresh readings of ${listed(tuned)} show no gain since the start.` };
  const reason = `The tuning is over, so ${listed(tuned)} is read afresh, beside the first commit.`;
  return assess(state, reason, { final: true });
}
