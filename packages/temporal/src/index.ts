export { type MissionActivityOptions, missionActivities } from "./activities.ts";
export type { MissionActivities } from "./protocol.ts";
