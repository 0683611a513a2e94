import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { archiveName, archiveText, type Verdict } from "@mission-ledger/session/archive";
import type { DataOf } from "@mission-ledger/session/events";
import { closeSession } from "@mission-ledger/session/gates";
import type { SessionState } from "@mission-ledger/session/state";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { failingIf, gradeIfEnded, removeGoalFile } from "./goal.ts";
import { keepGrades } from "./intent/goal-contract.ts";
import { record } from "./record.ts";
import { listSessions } from "./resolve.ts";
import { LEDGER_ENDING, localZone, openSession, type Session } from "./session.ts";
import { readSettings } from "./settings.ts";

/** The page is written first: if the archive can't take it, the session is still open and can be closed again. */
export async function close(
  session: Session,
  closing: DataOf<"session.closed">,
): Promise<{ state: SessionState; archive: string }> {
  const folder = readSettings(session.root).archive;
  let archive = "";
  const state = await record(session, async (before, write, now) => {
    const decision = closeSession(
      before,
      write,
      closing,
      await failingIf(closing.outcome === "achieved", session, before),
    );
    if (!decision.ok) return decision;
    const closed = { ...closing, at: now };
    archive ||= freePath(join(folder ?? ownArchive(session), archiveName(before, closed, localZone)));
    mkdirSync(dirname(archive), { recursive: true });
    writeFileSync(archive, archiveText(before, closed, await verdictsOf(session), localZone));
    return decision;
  });
  await gradeIfEnded(session, state);
  return { state, archive };
}

function ownArchive({ folder }: Session): string {
  return new LocalFolder(dirname(folder.path)).place("archive");
}

function freePath(name: string): string {
  for (let copy = 1; ; copy += 1) {
    const path = copy === 1 ? `${name}.md` : `${name}-${copy}.md`;
    if (!existsSync(path)) return path;
  }
}

/** Those given on the present goal. */
function verdictsOf({ ledger }: Session): Promise<Verdict[]> {
  return ledger.history<Verdict[]>({
    start: () => [],
    add(verdicts, event) {
      if (event.type === "goal.set") verdicts.length = 0;
      if (event.type === "retro.answered") verdicts.push({ ...event.data, at: event.ts });
    },
  });
}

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
