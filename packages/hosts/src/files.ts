import { hash } from "node:crypto";
import { lstatSync, readdirSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { errorCode, stampOf } from "@mission-ledger/system/files";
import { checkoutOfSync } from "@mission-ledger/system/git";
import { changedBetween, fingerprint } from "@mission-ledger/workspace/fingerprint";
import { isLog } from "@mission-ledger/workspace/git/left-out";
import type { Session } from "./session.ts";

/** Outside git the root may be a whole home folder, which a hook has no time to walk. */
const MOST_FILES_OUTSIDE_GIT = 20_000;
const NOT_THE_PROJECT = [".mission", ".git", "node_modules"];

/** The files as they were at the last retro, and what each schedule has seen change since its own last one. */
interface Seen {
  rows: string[];
  changed: [schedule: string, paths: string[]][];
}

/** Undefined if the files can't be listed. They are only evidence, and a goal goes on without them. */
function listFiles(root: string): string[] | undefined {
  try {
    return fingerprint(root, null)?.rows ?? stampsOutsideGit(root);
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
export function treeOf(root: string): string | undefined {
  const rows = listFiles(root);
  return rows && hash("sha256", rows.join("\0")).slice(0, 16);
}

export function beginWatchingFiles({ root, folder, key }: Session): void {
  const rows = listFiles(root);
  if (rows) folder.replace(`${key}.files`, JSON.stringify({ rows, changed: [] } satisfies Seen));
}

/**
 * The paths, from the root, that changed since a schedule's last retro. `next` starts a new segment for the
 * schedules in `covered`, and keeps count for the rest of `all`.
 */
export function changedFiles(
  { root, folder, key }: Session,
  schedule: string,
  next?: { all: string[]; covered: string[] },
): string[] | undefined {
  const rows = listFiles(root);
  if (!rows) return undefined;
  const seen = parsed(folder.read(`${key}.files`));
  const fresh = seen ? changedBetween(seen.rows, rows) : [];
  const since = (name: string): string[] =>
    [...new Set([...(new Map(seen?.changed).get(name) ?? []), ...fresh])].sort();
  if (next) {
    const changed = next.all.map((name): [string, string[]] => [name, next.covered.includes(name) ? [] : since(name)]);
    folder.replace(`${key}.files`, JSON.stringify({ rows, changed } satisfies Seen));
  }
  const top = checkoutOfSync(root) ?? root;
  return seen && since(schedule).map((path) => relative(root, join(top, path)).replaceAll(sep, "/"));
}

function parsed(text: string | undefined): Seen | undefined {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}
