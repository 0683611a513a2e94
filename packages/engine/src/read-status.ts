import { type Status, status } from "@mission-ledger/views/status";
import type { Source } from "./source.ts";

/** Past this, reading the history would make `status` slow. */
const SHORT_LEDGER = 10_000;

/** The state forgets early sprints, which matter once a person must decide. `forPerson` brings them back. */
export async function readStatus(source: Source, { forPerson = false }: { forPerson?: boolean } = {}): Promise<Status> {
  const { state, step } = await source.next();
  const local = await source.local(state);
  const isSettled = step.action === "DONE" || step.action === "BLOCKED";
  const isForgetful = isSettled && state.sprintsClosed > state.attempts.length;
  // A copy, since a status shares parts of the state.
  if (!forPerson || !isForgetful || state.seq > SHORT_LEDGER)
    return JSON.parse(JSON.stringify(status(state, step, local)));
  const history = await (await import("./read-history.ts")).readHistory(source);
  return (await import("@mission-ledger/views/history/sprint-words")).wholeStatus(history, step, local);
}
