export { missionWorkflow } from "mission-ledger/temporal/workflow";
