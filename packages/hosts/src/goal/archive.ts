import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { archiveName, archiveText, type Closed } from "@mission-ledger/session/archive";
import type { GoalState, RetroAnswer, SessionState } from "@mission-ledger/session/state";
import { errorCode, stampOf } from "@mission-ledger/system/files";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { forgetApprovals } from "../approval.ts";
import { staysIn } from "../confine.ts";
import { removeGoalFile } from "../files.ts";
import { scoreGoalContract } from "../intent/goal-contract.ts";
import { keepGrades } from "../intent/grades.ts";
import { masked } from "../masked.ts";
import { listSessions } from "../resolve.ts";
import { LEDGER_ENDING, localZone, OPEN_ENDING, openSession, type Session } from "../session.ts";
import { readSettings, type Settings, settingsOrFault } from "../settings.ts";

const OUTCOME_OF: Partial<Record<GoalState, Closed["outcome"]>> = {
  achieved: "achieved",
  blocked: "missed",
  budget_exhausted: "missed",
};

/** A goal has one page. A later one takes the place of the earlier, unless the person has edited that. Returns its path. */
export async function writePage(
  session: Session,
  state: SessionState,
  closed: Closed,
  { archive, isProjects }: Pick<Settings, "archive" | "isProjects">,
): Promise<string> {
  const { root, folder, key } = session;
  const top = archive ?? new LocalFolder(dirname(folder.path)).place("archive");
  // The record of an earlier release may hold a secret, which the file's name would keep in another spelling.
  const shown = masked(state);
  const stamp = (path: string): string => stampOf(statSync(path, { bigint: true, throwIfNoEntry: false }));
  const [earlierStamp, ...earlierPath] = folder.read(`${key}.page`)?.split("\n") ?? [];
  const noted = earlierPath.join("\n");
  const earlier = noted.endsWith(".md") && staysIn(top, noted) && stamp(noted) === earlierStamp ? noted : undefined;
  const name = join(top, archiveName(shown, closed, localZone));
  let path = `${name}.md`;
  for (let copy = 2; path !== earlier && existsSync(path); copy += 1) path = `${name}-${copy}.md`;
  if ((archive === undefined || isProjects) && !staysIn(root, path))
    throw new RefusalError(problem("linked-record", `A link leads ${path} out of the project. Remove the link.`));
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, archiveText(shown, masked(closed), masked(await verdictsOf(session)), localZone));
  folder.replace(`${key}.page`, `${stamp(path)}\n${path}`);
  if (earlier !== undefined && earlier !== path) rmSync(earlier, { force: true });
  return path;
}

/** The page stands as it is from now on. */
export function forgetPage({ folder, key }: Session): void {
  rmSync(join(folder.path, `${key}.page`), { force: true });
}

/** Nobody is there to hear that the person's archive can't take the page, so it then goes into the project's. */
export async function archiveUnclosed(session: Session, ifUnfinished: Closed["outcome"]): Promise<void> {
  const state = await session.ledger.state();
  if (state.closed || !(state.goal ?? state.retroAnswer)) return;
  const closed = { outcome: (state.goal && OUTCOME_OF[state.goal.state]) ?? ifUnfinished, at: session.now() };
  const settings = settingsOrFault(() => readSettings(session.root));
  await writePage(session, state, closed, settings).catch((error: unknown) => {
    if (settings.archive === undefined || errorCode(error) === undefined) throw error;
    return writePage(session, state, closed, { archive: undefined });
  });
}

/** Its host has left it. It is not closed, since the conversation may be resumed. */
export async function archiveEnded(session: Session): Promise<void> {
  await scoreGoalContract(session);
  await archiveUnclosed(session, "unfinished");
  rmSync(join(session.folder.path, session.key + OPEN_ENDING), { force: true });
}

/** Those given on the present goal. */
function verdictsOf({ ledger }: Session): Promise<RetroAnswer[]> {
  return ledger.history<RetroAnswer[]>({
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
    forgetApprovals(session);
    // The ledger goes last, so that a prune which is cut short finds the session again.
    const others = readdirSync(path).filter((name) => name.startsWith(`${key}.`) && name !== key + LEDGER_ENDING);
    for (const name of [...others, key + LEDGER_ENDING]) rmSync(join(path, name), { force: true });
  }
  return old.map(({ id }) => id);
}
