import type { MissionState } from "@mission-ledger/core/state";
import { brief } from "@mission-ledger/engine/brief";
import type { Home } from "../home.ts";
import { checkOutput } from "../measure/check-log.ts";

/** The brief, with what the checks last printed in this checkout. */
export function briefFor(home: Home, state: MissionState, noteIs: "last-message" | "result-file"): string {
  const noteGoes =
    noteIs === "last-message"
      ? "Make it your last message."
      : 'Write it as {"note":"…"} to the file at $MISSION_RESULT.';
  return brief(state, { now: home.now(), noteGoes, outputOf: (criterion) => checkOutput(home, criterion) });
}
