export { type MissionWorkflowOptions, missionWorkflow } from "./mission-workflow.ts";
export { folderSignals, type MissionWorkflowStatus, missionSignals, missionStatus } from "./signals.ts";
