import { initialState, type MissionState } from "@mission-ledger/core/state";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import type { Step } from "@mission-ledger/tick/step";
import { tick } from "@mission-ledger/tick/tick";
import { withoutFileHint } from "./file-hint.ts";

/** The next step of a mission that has no files, and its state: that of an empty ledger, if this one is damaged. */
export async function standingOf(ledger: MissionLedger, now: string): Promise<{ step: Step; state: MissionState }> {
  const read = await ledger.read();
  const [state, observed] = "code" in read ? [initialState(), { now, damage: read }] : [read.value, { now }];
  return { step: withoutFileHint(tick(state, observed)), state };
}
