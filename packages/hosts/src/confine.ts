import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import { ifExists, nearest } from "@mission-ledger/system/files";

// The hooks run in every repository that the person opens, with the person's permissions. A repository can hold any
// file and any link, and so can the folder of an agent in a sandbox. Neither may lead the hooks out of the project.

/** Whether a path, which need not exist, stays in a folder and out of its `.git` once links are followed. */
export function staysIn(folder: string, path: string): boolean {
  try {
    const existing = nearest(path, (part) => ifExists(() => lstatSync(part)) !== undefined) ?? path;
    const rest = relative(realpathSync(folder), join(realpathSync(existing), relative(existing, path)));
    const parts = rest.toLowerCase().split(sep);
    return !isAbsolute(rest) && parts[0] !== ".." && !parts.includes(".git");
  } catch {
    // A link to nothing, or to itself.
    return false;
  }
}

const RECORD_FOLDERS = [".mission/local", ".mission/local/sessions"];
const RECORD_PATHS = [".mission", ".mission/ledger.jsonl", ...RECORD_FOLDERS];

/** We make no link among the records. Ask before any is read or written. */
export function linkProblem(root: string): Problem | undefined {
  const isLink = (path: string): boolean | undefined =>
    ifExists(() => lstatSync(path, { throwIfNoEntry: false }))?.isSymbolicLink();
  const linksIn = (folder: string): string[] =>
    ((existsSync(folder) && ifExists(() => readdirSync(folder, { withFileTypes: true }))) || [])
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => join(folder, name));
  const link =
    RECORD_PATHS.map((name) => join(root, name)).find(isLink) ??
    RECORD_FOLDERS.flatMap((name) => linksIn(join(root, name)))[0];
  const message = `${link} is a symbolic link, which could lead out of the project, so no session is read or written here. Put the real file or folder in its place, or remove it.`;
  return link === undefined ? undefined : problem("linked-record", message);
}

export function refuseLinks(root: string): void {
  const linked = linkProblem(root);
  if (linked) throw new RefusalError(linked);
}
