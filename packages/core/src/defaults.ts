import type { Policy } from "./schema/mission.ts";

export const DEFAULT_CHECK_TIMEOUT = "10m";
export const DEFAULT_PATIENCE = 20;
export const PATIENCE_PER_GAP = 4;
export const DEFAULT_SPRINTS = 100;

/** A policy with every key that has a default. */
export type FullPolicy = Policy & { parallel: number; outage: string; confirmRuns: number };

export const DEFAULT_POLICY: FullPolicy = {
  gapsPerGoal: 3,
  attemptsPerGap: 2,
  maxAborted: 3,
  maxHandouts: 3,
  sprintTimeout: "30m",
  parallel: 1,
  confirmRuns: 30,
  outage: "24h",
};
