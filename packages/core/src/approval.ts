import type { ProblemCode } from "./codes.ts";
import { DEFAULT_POLICY, type FullPolicy } from "./defaults.ts";
import { type Problem, problem } from "./problem.ts";
import type { AgentSpec, ApprovedMission } from "./schema/mission.ts";
import type { Approval, Baseline, MissionState } from "./state.ts";

/** What was found where the mission file should be. */
export type MissionFileFinding =
  { digest: string } | { error: string; code?: ProblemCode | undefined } | { missing: true };

export type ApprovedState = MissionState & { approval: Approval; baseline: Baseline };

const APPROVE = "mission approve";

/** The approved policy. A key that a later release added has its default, so no approval needs making again. */
export function policyOf(state: MissionState): FullPolicy {
  return { ...DEFAULT_POLICY, ...state.approval?.mission.policy } as FullPolicy;
}

export function isApproved(state: MissionState): state is ApprovedState {
  return state.approval !== null && state.approval.baseline === state.baseline?.id;
}

/** Once a mission is approved, work goes on under it, whatever has become of its file. */
export function missionProblem(state: MissionState, file: MissionFileFinding | undefined): Problem | undefined {
  if (file && "error" in file && (!state.approval || file.code === "upgrade"))
    return problem(file.code ?? "mission-invalid", file.error);
  if (state.baseline || (file && "digest" in file)) return undefined;
  return problem("no-mission", "There is no mission here.", "mission init");
}

export function unapprovedProblem(state: MissionState): Problem | undefined {
  if (!state.approval) return problem("unapproved", "Nobody has approved the mission yet.", APPROVE);
  return isApproved(state) ? undefined : problem("unapproved", "The newest approval is of another baseline.", APPROVE);
}

/** How the mission file differs from what was approved. It stands only in the way of DONE. */
export function editProblem({ approval }: ApprovedState, file: MissionFileFinding | undefined): Problem | undefined {
  const changed = "The mission has changed since it was approved";
  if (!file) return undefined;
  if ("error" in file) return problem("unapproved", `${changed}, and has a mistake. ${file.error}`, APPROVE);
  if ("missing" in file) return goneProblem(approval.file);
  return file.digest === approval.digest ? undefined : problem("unapproved", `${changed}.`, APPROVE);
}

/** A mission that was approved through the library never had a file to lose. */
function goneProblem(path: string | undefined): Problem | undefined {
  return path === undefined ? undefined : problem("no-mission", `${path} was approved, and is gone. Put it back.`);
}

export function stoppedProblem(state: MissionState): Problem | undefined {
  const stop = state.stops.at(-1);
  return (
    stop && problem("stopped", `The mission was stopped${stop.reason ? `: ${stop.reason}` : "."}`, "mission resume")
  );
}

/** The mission's agents, from cheap to strong. */
export function agentsOf({ agent, agents }: ApprovedMission): AgentSpec[] {
  return agents ?? (agent === undefined ? [] : [agent]);
}
