import type { SessionState } from "@mission-ledger/session/state";
import type { HookInput } from "./input.ts";

/** Whether the ledger knows which host has the session, and where its transcript is. */
export function isAttached(state: SessionState, { host, transcript, isSubagent }: HookInput): boolean {
  return (
    state.host === host && !state.hasLeft && (isSubagent || transcript === null || transcript === state.transcript)
  );
}
