import { applySessionEvent } from "@mission-ledger/session/apply";
import { type SessionEvent, sessionEventData } from "@mission-ledger/session/events";
import { initialSession, type SessionState } from "@mission-ledger/session/state";
import { Engine } from "@mission-ledger/store/engine";

export function sessionEngine(): Engine<SessionState, SessionEvent> {
  return new Engine({ schemas: sessionEventData, initial: initialSession, apply: applySessionEvent });
}
