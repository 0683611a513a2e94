import type { LedgerEvent } from "@mission-ledger/core/event";
import { missionChanges } from "@mission-ledger/views/mission-changes";
import type { Home } from "./home.ts";
import { loadMissionFile } from "./mission-file/load.ts";
import { checkPins, pinFiles } from "./pins.ts";
import { MISSION_FILE } from "./root.ts";
import { protectionWarnings } from "./unprotected.ts";

export interface Approved {
  events: LedgerEvent[];
  /** What differs from the last approval. */
  changes: string[];
  warnings: string[];
}

/** Approves the mission file as it stands, and pins the protected files. */
export async function approveFile(
  home: Home,
  request: { type: "approve" | "newBaseline"; by: string; reason: string | undefined },
): Promise<Approved> {
  const { root } = home;
  const { written, mission } = loadMissionFile(root);
  const { approval, baseline } = await home.ledger.state();
  const changedPins = baseline ? checkPins(root, baseline).changed : [];
  const pinning = pinFiles(root, mission.protect);
  const { pins, ignoreRules } = pinning;
  const events = await home.execute({
    ...request,
    mission: written,
    file: MISSION_FILE,
    pins,
    ignoreRules,
    changedPins,
  });
  const changes = [
    ...(approval ? missionChanges(approval.mission, mission) : []),
    ...changedPins.map((path) => `${path}: accepted as it is now`),
  ];
  return { events, changes, warnings: protectionWarnings(root, mission, pinning) };
}
