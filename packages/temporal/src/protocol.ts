import type { Problem } from "@mission-ledger/core/problem";
import type { Command } from "@mission-ledger/core/schema/commands";
import type { Status } from "@mission-ledger/views/status";

/** Where a mission stands once every step that needs only the rules has been taken. */
export interface Progress {
  status: Status;
  isStopped: boolean;
  /** For WAIT, and for a folder that is in use. The worker works it out, since its clock is the one that `tick` will ask. */
  waitMs: number | null;
}

/** What `missionWorkflow` calls. Each may be retried, since each asks the ledger what is left to do. */
export interface MissionActivities {
  /** Takes the steps that need only the rules. */
  advanceMission(mission: string): Promise<Progress>;
  /** Measures, if that is the next step, and advances. */
  assessMission(mission: string): Promise<Progress>;
  /** Runs a sprint, if that is the next step, and advances. */
  runMissionSprint(mission: string): Promise<Progress>;
  /** Appends a person's command once for each `key`, and gives the problems if it is refused. */
  recordMissionCommand(mission: string, command: Command, key?: string): Promise<Problem[]>;
  /** The status while a sprint is open or the mission is stopped, which the ledger alone settles. Otherwise null. */
  peekAtMission(mission: string): Promise<Status | null>;
}
