import { statSync } from "node:fs";
import { join } from "node:path";
import type { SessionState } from "@mission-ledger/session/state";
import { askGit, gitTop, nulSeparated } from "@mission-ledger/system/git";
import { LEDGER_ENDING, SESSIONS_FOLDER, type Session } from "./session.ts";

const SAME_MOMENT_MS = 2000;

/** For the paths under one of the root's folders: whether git tracks it, or a link or submodule on the way. If git won't say, it may. */
export async function trackedUnder(root: string, folder: string): Promise<(path: string) => boolean> {
  const listing = await askGit(root, ["ls-files", "-z", "--", `:(icase,literal)${folder}`], { inert: true });
  const tracked = nulSeparated(listing?.toLowerCase() ?? "");
  return (path) => listing === undefined || tracked.some((one) => `${path.toLowerCase()}/`.startsWith(`${one}/`));
}

/** By a session's key. Its snapshot counts, since that is believed in place of the lines that it covers. */
export async function committedRecords(root: string): Promise<(key: string) => boolean> {
  if (gitTop(root) === undefined) return () => false;
  const isTracked = await trackedUnder(root, ".mission");
  return (key) => ["", ".snapshot"].some((ending) => isTracked(`${SESSIONS_FOLDER}/${key}${LEDGER_ENDING}${ending}`));
}

/**
 * Whether a session's record was made in this folder, and didn't come with a clone or a download. Outside git, its
 * file must date from the moment that the session was opened, which no archive can arrange.
 */
export async function wasMadeHere({ root, folder, key }: Session, { openedAt }: SessionState): Promise<boolean> {
  if (gitTop(root) !== undefined) return !(await committedRecords(root))(key);
  const made = statSync(join(folder.path, key + LEDGER_ENDING), { throwIfNoEntry: false })?.birthtimeMs ?? 0;
  return Math.abs(made - Date.parse(openedAt ?? "")) < SAME_MOMENT_MS;
}
