import type { LedgerEvent } from "@mission-ledger/core/event";
import { headOf } from "@mission-ledger/system/git";
import { missionChanges } from "@mission-ledger/views/mission-changes";
import { pinTip } from "./checkouts/approving.ts";
import type { Home } from "./home.ts";
import { loadMissionFile } from "./mission-file/load.ts";
import { checkPins, pinFiles } from "./pins.ts";
import { MISSION_FILE } from "./root.ts";
import { fromDryRun, missionWarnings } from "./warnings.ts";

export interface Approved {
  events: LedgerEvent[];
  /** What differs from the last approval. */
  changes: string[];
  warnings: string[];
  version: number | undefined;
}

/** Approves the mission file as it stands, and pins the protected files. */
export async function approveFile(
  home: Home,
  request: {
    type: "approve" | "newBaseline";
    by: string;
    reason: string | undefined;
    resetBudget?: boolean | undefined;
  },
): Promise<Approved> {
  const { root } = home;
  const { written, mission } = loadMissionFile(root);
  const { approval, baseline } = await home.ledger.state();
  const { pinning, changedPins } = (await home.usesCheckouts(mission))
    ? await pinTip(root, mission, baseline)
    : { pinning: await pinFiles(root, mission), changedPins: baseline ? checkPins(root, baseline).changed : [] };
  const { pins, ignoreRules } = pinning;
  const events = await home.execute({
    ...request,
    mission: written,
    file: MISSION_FILE,
    pins,
    ignoreRules,
    changedPins,
    commit: mission.version === 2 ? await headOf(root) : undefined,
  });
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
