import { type DueRetro, dueRetro, type Schedule, schedulesOf } from "@mission-ledger/session/schedule";
import type { SessionState } from "@mission-ledger/session/state";
import { readCalls } from "./calls.ts";
import type { Session } from "./session.ts";
import { localZone } from "./zone.ts";

export function retroDue(session: Session, state: SessionState, listed: Schedule[] | undefined): DueRetro | undefined {
  const now = Date.parse(session.now());
  const activeSince = Date.parse(state.goal?.activeSince ?? "");
  // The default schedules belong to the goal. A start in the future means that the clock was set back.
  const since = listed === undefined && activeSince <= now ? activeSince : undefined;
  return dueRetro(state, schedulesOf(state, listed), (offset) => readCalls(session, offset), now, localZone, since);
}
