import { eventWriter, type Writer } from "@mission-ledger/core/event";
import type { Decision } from "@mission-ledger/core/gates/gate";
import { RefusalError } from "@mission-ledger/core/problem";
import { applySessionEvent } from "@mission-ledger/session/apply";
import { type SessionEvent, sessionEventData } from "@mission-ledger/session/events";
import { event } from "@mission-ledger/session/gates";
import { initialSession, type SessionState } from "@mission-ledger/session/state";
import { Format } from "@mission-ledger/store/format";
import { idMaker } from "@mission-ledger/store/ids";
import type { Ledger } from "@mission-ledger/store/ledger";
import { masked } from "./masked.ts";

export const sessionFormat = new Format<SessionState, SessionEvent>({
  schemas: sessionEventData,
  initial: initialSession,
  apply: applySessionEvent,
});

type Recorded = { id: string; ledger: Ledger<SessionState, SessionEvent>; now: () => string };
type Decided = Decision<SessionEvent>;

/**
 * Appends what `decide` makes of the newest state, and returns the state after it. A session's first line says its id.
 * `decide` is called again if another process got in first. Throws a `RefusalError`.
 */
export async function record(
  { id, ledger, now: clock }: Recorded,
  decide: (state: SessionState, write: Writer, now: string) => Decided | Promise<Decided>,
): Promise<SessionState> {
  const result = await ledger.transact(async (state) => {
    const now = clock();
    const write = writerAt(state, now);
    const first = opening(state, id, write);
    const decision = await decide(state, write, now);
    return decision.ok && decision.events.length > 0 ? { ok: true, events: [...first, ...decision.events] } : decision;
  });
  if (!result.ok) throw new RefusalError(...result.problems);
  return ledger.state();
}

/** Gives a session its first line, if it has none. Returns whether this call did. */
export async function open({ id, ledger, now: clock }: Recorded): Promise<boolean> {
  const result = await ledger.transact((state) => ({ ok: true, events: opening(state, id, writerAt(state, clock())) }));
  if (!result.ok) throw new RefusalError(...result.problems);
  return result.events.length > 0;
}

function writerAt({ seq }: SessionState, now: string): Writer {
  const write = eventWriter(seq, { now, newId: idMaker(now, seq) });
  return (actor, type, data) => write(actor, type, masked(data));
}

function opening(state: SessionState, id: string, write: Writer): SessionEvent[] {
  return state.id === null ? [event(write, "session.opened", { id })] : [];
}
