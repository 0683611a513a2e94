import type { MissionState } from "@mission-ledger/core/state";
import { brief } from "@mission-ledger/engine/brief";
import { checkOutput } from "../measure/check-log.ts";
import type { Workspace } from "../workspace.ts";

/** The brief, with what the checks last printed in this checkout. */
export function briefFor(workspace: Workspace, state: MissionState, noteIs: "last-message" | "result-file"): string {
  const noteGoes =
    noteIs === "last-message"
      ? "Make it your last message."
      : 'Write it as {"note":"…"} to the file at $MISSION_RESULT.';
  return brief(state, { now: workspace.now(), noteGoes, outputOf: (criterion) => checkOutput(workspace, criterion) });
}
