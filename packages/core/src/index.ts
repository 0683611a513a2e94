export type { MissionFileFinding } from "./approval.ts";
export type { Circumstances } from "./decide.ts";
export type { Role } from "./event.ts";
export { fold } from "./fold.ts";
export { type Past, pastOf } from "./past.ts";
export { type Problem, RefusalError } from "./problem.ts";
export {
  type AnyCommand,
  type AnyEvent,
  type Command,
  type Decision,
  decide,
  type LedgerEvent,
  type MissionEvent,
} from "./released.ts";
export { retireProblems } from "./retire.ts";
export type { Reading } from "./schema/commands.ts";
export type { Gap, Grant, Outcome, Result } from "./schema/events.ts";
export type { Usage } from "./schema/fields.ts";
export type { ApprovedMission, Criterion } from "./schema/mission.ts";
export type { AnyWrittenMission, WrittenMission } from "./schema/written-mission.ts";
export type { MissionState } from "./state.ts";
