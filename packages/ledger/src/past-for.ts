import { emptyPast, type Past, remember } from "@mission-ledger/core/past";
import { needsPast, type References } from "@mission-ledger/core/references";
import type { MissionState } from "@mission-ledger/core/state";
import type { MissionLedger } from "./mission-ledger.ts";

/** Reads the history only if something is named that the state no longer holds. */
export async function pastFor(
  ledger: MissionLedger,
  state: MissionState,
  references: References,
): Promise<Past | undefined> {
  return needsPast(state, references) ? ledger.history({ start: emptyPast, add: remember }) : undefined;
}
