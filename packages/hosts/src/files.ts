import { hash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { changedBetween, fingerprint, isLog } from "@mission-ledger/git/working-files";
import { goalFileText } from "@mission-ledger/session/goal-text";
import type { SessionState } from "@mission-ledger/session/state";
import { errorCode, stampOf } from "@mission-ledger/system/files";
import { checkoutOf } from "@mission-ledger/system/git";
import { masked } from "./masked.ts";
import { goalFileBeside, localZone, type Session } from "./session.ts";

/** Outside git the root may be a whole home folder, which a hook has no time to walk. */
const MOST_FILES_OUTSIDE_GIT = 20_000;
const NOT_THE_PROJECT = [".mission", ".git", "node_modules"];

/** In place of a schedule's name, which is never empty: all that changed since the goal was set. */
export const WHOLE_GOAL = "";

/** The files as they were at the last retro, and what each schedule has seen change since its own last one. */
interface Seen {
  rows: string[];
  changed: [schedule: string, paths: string[]][];
}

/** Undefined if the files can't be listed. They are only evidence, and a goal goes on without them. */
async function listFiles(root: string): Promise<string[] | undefined> {
  try {
    return (await fingerprint(root, null))?.rows ?? stampsOutsideGit(root);
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return undefined;
  }
}

function stampsOutsideGit(root: string): string[] | undefined {
  const rows: string[] = [];
  const paths = readdirSync(root);
  for (const path of paths) {
    if (paths.length > MOST_FILES_OUTSIDE_GIT) return undefined;
    if (NOT_THE_PROJECT.includes(path.slice(path.lastIndexOf("/") + 1)) || isLog(path)) continue;
    const stats = lstatSync(join(root, path), { bigint: true, throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const name of readdirSync(join(root, path))) paths.push(`${path}/${name}`);
    else rows.push(`${path}\t${stampOf(stats)}`);
  }
  return rows.sort();
}

/** Differs whenever a file does. */
export async function treeOf(root: string): Promise<string | undefined> {
  const rows = await listFiles(root);
  return rows && hash("sha256", rows.join("\0")).slice(0, 16);
}

/** From now, or from where another session had got to. */
export async function beginWatchingFiles({ root, folder, key }: Session, source?: Session): Promise<void> {
  const earlier = parsed(source?.folder.read(`${source.key}.files`));
  const rows = earlier?.rows ?? (await listFiles(root));
  if (rows) folder.replace(`${key}.files`, JSON.stringify({ rows, changed: earlier?.changed ?? [] } satisfies Seen));
}

/**
 * The paths, from the root, that changed since a schedule's last retro. `next` starts a new segment for the
 * schedules in `covered`, and keeps count for the rest of `all`.
 */
export async function changedFiles(
  { root, folder, key }: Session,
  schedule: string,
  next?: { all: string[]; covered: string[] },
): Promise<string[] | undefined> {
  const rows = await listFiles(root);
  if (!rows) return undefined;
  const seen = parsed(folder.read(`${key}.files`));
  const fresh = seen ? changedBetween(seen.rows, rows) : [];
  const since = (name: string): string[] =>
    [...new Set([...(new Map(seen?.changed).get(name) ?? []), ...fresh])].sort();
  if (next) {
    const changed = [WHOLE_GOAL, ...next.all].map((name): [string, string[]] => [
      name,
      next.covered.includes(name) ? [] : since(name),
    ]);
    folder.replace(`${key}.files`, JSON.stringify({ rows, changed } satisfies Seen));
  }
  return seen && fromRoot(root, since(schedule));
}

/** Git names files from the checkout's top. */
export async function fromRoot(root: string, paths: string[]): Promise<string[]> {
  const top = (await checkoutOf(root)) ?? root;
  return paths.map((path) => relative(root, join(top, path)).replaceAll(sep, "/"));
}

function parsed(text: string | undefined): Seen | undefined {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

function ownGoalFile({ folder, key }: Session): string {
  return join(folder.path, `${key}.goal.md`);
}

/** A record can name any folder as its transcript's, so only the host's own hook makes a file there. */
export function goalFilePath(session: Session, state: SessionState): string {
  const beside = goalFileBeside(session.key, state);
  if (beside === undefined) return ownGoalFile(session);
  const isThere = lstatSync(beside, { throwIfNoEntry: false })?.isFile();
  return (isThere ?? session.host === state.host) ? beside : ownGoalFile(session);
}

/** Makes the copy say what the ledger says, whatever was typed into it. */
export function writeGoalFile(session: Session, state: SessionState): void {
  const path = goalFilePath(session, state);
  if (path !== ownGoalFile(session) || !state.goal) rmSync(ownGoalFile(session), { force: true });
  if (!state.goal) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${goalFileText(masked(state.goal), localZone)}\n`);
}

/** Or else an extension would adopt the goal again. */
export function removeGoalFile(session: Session, state: SessionState): void {
  for (const path of [goalFilePath(session, state), ownGoalFile(session)]) rmSync(path, { force: true });
}
