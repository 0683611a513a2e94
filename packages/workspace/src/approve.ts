import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Command } from "@mission-ledger/core/schema/commands";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import type { ApprovalRequest } from "@mission-ledger/engine/functions";
import { headOf } from "@mission-ledger/system/git";
import { missionChanges } from "@mission-ledger/views/mission-changes";
import { pinTip } from "./checkouts/tip.ts";
import type { Home } from "./home.ts";
import { loadMissionFile } from "./mission-file/load.ts";
import { checkPins, type Pinning, pinFiles } from "./pins.ts";
import { MISSION_FILE } from "./root.ts";
import { fromDryRun, missionWarnings } from "./warnings.ts";

export interface Approved {
  events: LedgerEvent[];
  /** What differs from the last approval. */
  changes: string[];
  warnings: string[];
  version: number | undefined;
}

/** The command that would approve the mission file as it stands and pin the protected files, and what it was made from. */
export async function readApproval(
  home: Home,
  request: ApprovalRequest,
): Promise<{
  command: Command;
  mission: ApprovedMission;
  pinning: Pinning & { unmatched: string[] };
  changedPins: string[];
}> {
  const { root } = home;
  const { written, mission } = loadMissionFile(root);
  const { baseline } = await home.ledger.state();
  const { pinning, changedPins } = (await home.usesCheckouts(mission))
    ? await pinTip(root, mission, baseline)
    : { pinning: await pinFiles(root, mission), changedPins: baseline ? checkPins(root, baseline).changed : [] };
  const { pins, ignoreRules } = pinning;
  const commit = mission.version === 2 ? await headOf(root) : undefined;
  const command = { ...request, mission: written, file: MISSION_FILE, pins, ignoreRules, changedPins, commit };
  return { command, mission, pinning, changedPins };
}

export async function approveFile(home: Home, request: ApprovalRequest): Promise<Approved> {
  const { root } = home;
  const { command, mission, pinning, changedPins } = await readApproval(home, request);
  const { approval } = await home.ledger.state();
  const events = await home.execute(command);
  const changes = [
    ...(approval ? missionChanges(approval.mission, mission) : []),
    ...changedPins.map((path) => `${path}: accepted as it is now`),
  ];
  const isNewBaseline = events.some(({ type }) => type === "baseline.set");
  const warnings = [
    ...missionWarnings(root, mission, pinning),
    ...(isNewBaseline ? fromDryRun(home.local, mission.criteria) : []),
  ];
  return { events, changes, warnings, version: mission.version };
}
