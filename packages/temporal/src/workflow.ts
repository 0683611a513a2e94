export { type MissionWorkflowOptions, missionWorkflow } from "./mission-workflow.ts";
export { type MissionWorkflowStatus, missionSignals, missionStatus } from "./signals.ts";
