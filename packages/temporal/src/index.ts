export { type FolderActivityOptions, type MissionActivityOptions, missionActivities } from "./activities.ts";
export type { MissionActivities } from "./protocol.ts";
