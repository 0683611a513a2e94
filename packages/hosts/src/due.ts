import { type DueRetro, dueRetro, type Schedule, schedulesOf } from "@mission-ledger/session/schedule";
import type { SessionState } from "@mission-ledger/session/state";
import { readCalls } from "./calls.ts";
import type { Session } from "./session.ts";
import { localZone } from "./zone.ts";

export function retroDue(session: Session, state: SessionState, listed: Schedule[] | undefined): DueRetro | undefined {
  const now = Date.parse(session.now());
  return dueRetro(state, schedulesOf(state, listed), (offset) => readCalls(session, offset), now, localZone);
}
