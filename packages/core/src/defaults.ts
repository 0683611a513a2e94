import type { ApprovedMission } from "./schema/mission.ts";

export const DEFAULT_CHECK_TIMEOUT = "10m";
export const DEFAULT_OUTAGE = "6h";
export const DEFAULT_PATIENCE = 20;
export const PATIENCE_PER_GAP = 4;
export const DEFAULT_SPRINTS = 100;
export const DEFAULT_POLICY: ApprovedMission["policy"] = {
  gapsPerGoal: 3,
  attemptsPerGap: 3,
  maxRetired: 3,
  maxAborted: 3,
  maxHandouts: 3,
  sprintTimeout: "30m",
};
