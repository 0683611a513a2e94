import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { goalFileText } from "@mission-ledger/session/goal-text";
import type { SessionState } from "@mission-ledger/session/state";
import { goalFileBeside } from "./place.ts";
import type { Session } from "./session.ts";
import { localZone } from "./zone.ts";

type Place = Pick<Session, "folder" | "key">;

function ownGoalFile({ folder, key }: Place): string {
  return join(folder.path, `${key}.goal.md`);
}

export function goalFilePath(session: Place, state: SessionState): string {
  return goalFileBeside(session.key, state) ?? ownGoalFile(session);
}

/** Makes the copy say what the ledger says, whatever was typed into it. */
export function writeGoalFile(session: Place, state: SessionState): void {
  const path = goalFilePath(session, state);
  if (path !== ownGoalFile(session) || !state.goal) rmSync(ownGoalFile(session), { force: true });
  if (!state.goal) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${goalFileText(state.goal, localZone)}\n`);
}

/** Or else an extension would adopt the goal again. */
export function removeGoalFile(session: Place, state: SessionState): void {
  for (const path of [goalFilePath(session, state), ownGoalFile(session)]) rmSync(path, { force: true });
}
