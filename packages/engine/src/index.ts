export * from "@mission-ledger/core";
export { fileStore } from "@mission-ledger/store/file/live-ledger";
export type { Append, SnapshotCache, Store } from "@mission-ledger/store/store";
export { memoryStore } from "@mission-ledger/store/store";
export * from "@mission-ledger/tick";
export type { AgentResult } from "./agent.ts";
export type { Executed } from "./execute.ts";
export type { Agent, Measure, MissionFolder, SprintContext } from "./functions.ts";
export {
  type FolderRunOptions,
  type Mission,
  type MissionOptions,
  openMission,
  type RunOptions,
} from "./open-mission.ts";
