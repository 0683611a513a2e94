import { DEFAULT_POLICY } from "./defaults.ts";
import { type Problem, problem } from "./problem.ts";
import type { Command } from "./schema/commands.ts";
import type { AgentSpec, ApprovedMission } from "./schema/mission.ts";
import type { Approval, Baseline, MissionState } from "./state.ts";

/** What was found where the mission file should be. */
export type MissionFileFinding = { digest: string } | { error: string; code?: string | undefined } | { missing: true };

export type ApprovedState = MissionState & { approval: Approval; baseline: Baseline };

const APPROVE = "mission approve";
export const VERSION_2_COMMANDS = ["hint", "clearHints", "skipGap", "waitToLand"] as const;

export const MISSION_VERSION = 2;

export function laterVersion(version: number): string {
  return `is ${version}, and this release knows versions up to ${MISSION_VERSION}. Upgrade mission-ledger.`;
}

export function versionProblem(state: MissionState, command: Command): Problem | undefined {
  const isNew =
    command.type === "closeSprint"
      ? command.unfinished || command.question
      : VERSION_2_COMMANDS.some((type) => type === command.type);
  return isVersion2(state) || !isNew ? undefined : needsVersion2();
}

export function needsVersion2(): Problem {
  return problem("needs-version-2", "This needs `version: 2` in the mission. Add that line, and approve it.", APPROVE);
}

export function policyOf(state: MissionState): ApprovedMission["policy"] {
  return state.approval?.mission.policy ?? DEFAULT_POLICY;
}

export function isApproved(state: MissionState): state is ApprovedState {
  return state.approval !== null && state.approval.baseline === state.baseline?.id;
}

export function missionProblem(state: MissionState, file: MissionFileFinding | undefined): Problem | undefined {
  const version = state.approval?.mission.version ?? 1;
  if (version > MISSION_VERSION) return problem("upgrade", `The approved mission's version ${laterVersion(version)}`);
  if (editWaits(state, file)) return undefined;
  if (file && "error" in file) return problem(file.code ?? "mission-invalid", file.error);
  if (file && "digest" in file) return undefined;
  const gone = file && goneProblem(state.approval?.file);
  if (gone) return gone;
  return state.baseline ? undefined : problem("no-mission", "There is no mission here.", "mission init");
}

export function unapprovedProblem(state: MissionState, file: MissionFileFinding | undefined): Problem | undefined {
  if (!state.approval) return problem("unapproved", "Nobody has approved the mission yet.", APPROVE);
  if (!isApproved(state)) return problem("unapproved", "The newest approval is of another baseline.", APPROVE);
  return file && "digest" in file && !editWaits(state, file) ? editProblem(state, file) : undefined;
}

/** In version 2 work goes on under the approved mission, whatever has become of its file. */
function editWaits(state: MissionState, file: MissionFileFinding | undefined): boolean {
  return isVersion2(state) && !(file && "error" in file && file.code === "upgrade");
}

/** How the mission file differs from what was approved. In version 2 it stands only in the way of DONE. */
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

export function isVersion2({ approval }: MissionState): boolean {
  return approval?.mission.version === 2;
}

/** The mission's agents, from cheap to strong. */
export function agentsOf({ agent, agents }: ApprovedMission): AgentSpec[] {
  return agents ?? (agent === undefined ? [] : [agent]);
}
