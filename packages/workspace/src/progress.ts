export type { Progress, Watch } from "@mission-ledger/engine/workspace";
