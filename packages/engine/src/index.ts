export * from "@mission-ledger/core";
export { fileStore } from "@mission-ledger/store/file/live-ledger";
export type { Append, SnapshotCache, Store } from "@mission-ledger/store/store";
export { memoryStore } from "@mission-ledger/store/store";
export * from "@mission-ledger/tick";
export type { Status } from "@mission-ledger/views/status";
export type { Why } from "@mission-ledger/views/why/why";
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
export type { Audited } from "./read-audit.ts";
export type { ReportOptions } from "./read-report.ts";
export type { MissionViews } from "./views.ts";
export type { Update, Watching } from "./watching.ts";
