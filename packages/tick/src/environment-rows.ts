import { type ApprovedState, stoppedProblem } from "@mission-ledger/core/approval";
import { budgetProblem } from "@mission-ledger/core/budget";
import { brokenEnvironment, environmentProblem, environmentWait } from "@mission-ledger/core/environment";
import { hasReached } from "@mission-ledger/core/time";
import { assess } from "./measuring.ts";
import type { Observed } from "./observed.ts";
import { blockedIf, type Step } from "./step.ts";

/** While the environment is broken nothing else can be measured, so open sprints wait with it and don't expire. */
export function environmentStep(state: ApprovedState, { now }: Observed): Step | undefined {
  if (!brokenEnvironment(state)) return undefined;
  const { deadline } = state.approval.mission.budget;
  const wait = environmentWait(state, now);
  return (
    blockedIf(stoppedProblem(state)) ??
    blockedIf(environmentProblem(state), { grant: "ENVIRONMENT" }) ??
    (deadline !== undefined && hasReached(now, deadline) ? blockedIf(budgetProblem(state, now)) : undefined) ??
    (wait && { action: "WAIT", role: "supervisor", ...wait }) ??
    assess(state, "The environment was broken, so the last commit that worked is tried again.")
  );
}
