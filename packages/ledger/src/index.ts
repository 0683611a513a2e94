export * from "@mission-ledger/core";
export * from "@mission-ledger/tick";
export type { AgentResult } from "./agent-result.ts";
export type { Executed } from "./execute.ts";
export { fileStore } from "./file-store.ts";
export { memoryStore } from "./memory-store.ts";
export { type Mission, type MissionOptions, openMission } from "./open-mission.ts";
export type { Agent, Measure, RunOptions, SprintContext } from "./run-mission.ts";
export type { Append, SnapshotCache, Store } from "./store.ts";
