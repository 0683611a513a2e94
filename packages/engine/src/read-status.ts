import { type Status, status } from "@mission-ledger/views/status";
import { readDiffs, type Source } from "./source.ts";
import type { NextStep } from "./workspace.ts";

/** Past this, reading the history would make `status` slow. */
const SHORT_LEDGER = 10_000;

/** For the end of a run, which knows its last step. */
export async function statusAfter(source: Source, { state, step }: NextStep): Promise<Status> {
  return status(state, step, { diffs: await readDiffs(source, state, "waiting") });
}

/** The state forgets early sprints, which matter once a person must decide. `forPerson` brings them back. */
export async function readStatus(source: Source, { forPerson = false }: { forPerson?: boolean } = {}): Promise<Status> {
  const { state, step } = await source.next();
  const local = { ...(await source.local(state)), diffs: await readDiffs(source, state, "waiting") };
  const isSettled = step.action === "DONE" || step.action === "BLOCKED";
  const isForgetful = isSettled && state.sprintsClosed > state.attempts.length;
  // A copy, since a status shares parts of the state.
  if (!forPerson || !isForgetful || state.seq > SHORT_LEDGER)
    return JSON.parse(JSON.stringify(status(state, step, local)));
  const history = await (await import("./read-history.ts")).readHistory(source);
  return (await import("@mission-ledger/views/history/sprint-words")).wholeStatus(history, step, local);
}
