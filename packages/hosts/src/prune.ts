import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SessionState } from "@mission-ledger/session/state";
import { removeGoalFile } from "./goal-file.ts";
import { keepGrades } from "./intent/automatic.ts";
import { listSessions } from "./list.ts";
import { LEDGER_ENDING } from "./place.ts";
import { openSession } from "./session.ts";

/** One that never had a goal has nothing to close, and is over once its host has quit it. */
function isOver(state: SessionState): boolean {
  return state.closed !== null || (state.hasLeft && state.goal === null);
}

/** Removes the sessions that have been over for longer than `ageMs`, and returns their ids. */
export async function prune(root: string, ageMs: number, now: () => string): Promise<string[]> {
  const isOld = ({ updatedAt }: SessionState): boolean => Date.parse(now()) - Date.parse(updatedAt ?? "") >= ageMs;
  const old = (await listSessions(root)).sessions.filter(({ state }) => isOver(state) && isOld(state));
  for (const { id, key, state } of old) {
    const session = openSession(root, id, now);
    const { path } = session.folder;
    await keepGrades(session);
    removeGoalFile(session, state);
    // The ledger goes last, so that a prune which is cut short finds the session again.
    const others = readdirSync(path).filter((name) => name.startsWith(`${key}.`) && name !== key + LEDGER_ENDING);
    for (const name of [...others, key + LEDGER_ENDING]) rmSync(join(path, name), { force: true });
  }
  return old.map(({ id }) => id);
}
