import type { MissionEvent } from "@mission-ledger/core/event";
import { initialState, type MissionState } from "@mission-ledger/core/state";
import { Ledger, type LedgerKind } from "./ledger.ts";
import type { Store } from "./store.ts";

export type MissionLedger = Ledger<MissionState, MissionEvent>;

const MISSION: LedgerKind<MissionState, MissionEvent> = {
  name: "mission",
  initial: initialState,
  format: async () => (await import("./mission-format.ts")).missionFormat,
};

export function missionLedger(store: Store, snapshotEvery = 0): MissionLedger {
  return new Ledger(store, MISSION, snapshotEvery);
}
