import { problem } from "@mission-ledger/core/problem";
import { initialState, type MissionState } from "@mission-ledger/core/state";
import type { Step } from "@mission-ledger/tick/step";
import { tick } from "@mission-ledger/tick/tick";
import type { MissionLedger } from "./mission-ledger.ts";

/** The next step of a mission that has no files, and its state: that of an empty ledger, if this one is damaged. */
export async function standingOf(ledger: MissionLedger, now: string): Promise<{ step: Step; state: MissionState }> {
  const read = await ledger.read();
  if (!("code" in read)) return { step: tick(read.value, { now }), state: read.value };
  const state = initialState();
  // The hint is `mission repair`, which mends only files.
  return { step: tick(state, { now, damage: problem(read.code, read.message) }), state };
}
