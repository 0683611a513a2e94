import { eventWriter, type Writer } from "@mission-ledger/core/event";
import type { Decision } from "@mission-ledger/core/gates/gate";
import { RefusalError } from "@mission-ledger/core/problem";
import { idMaker } from "@mission-ledger/ledger/ids";
import type { SessionEvent } from "@mission-ledger/session/events";
import type { SessionState } from "@mission-ledger/session/state";
import type { Session } from "./session.ts";

type Decided = Decision<SessionEvent>;

/**
 * Appends what `decide` makes of the newest state, and returns the state after it. A session's first line says its id.
 * `decide` is called again if another process got in first. Throws a `RefusalError`.
 */
export async function record(
  { id, ledger, now: clock }: Session,
  decide: (state: SessionState, write: Writer, now: string) => Decided | Promise<Decided>,
): Promise<SessionState> {
  const result = await ledger.transact(async (state) => {
    const now = clock();
    const write = eventWriter(state.seq, { now, newId: idMaker(now, state.seq) });
    const opening = state.id === null ? [write({ role: "session" }, "session.opened", { id })] : [];
    const decision = await decide(state, write, now);
    return decision.ok && decision.events.length > 0
      ? { ok: true, events: [...opening, ...decision.events] }
      : decision;
  });
  if (!result.ok) throw new RefusalError(...result.problems);
  return ledger.state();
}
