import { lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync, type Stats } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { gitSync, isGitTop } from "@mission-ledger/system/git";
import type { Checkout, Survey } from "../git/checkout.ts";
import { foldersOf, isMissionRecord } from "../git/left-out.ts";
import { MISSION_FILE } from "../root.ts";

/** The files as they are, uncommitted work included, in a form that `revertTo` takes. */
export function markForRevert(checkout: Checkout, { isClean }: Survey): string {
  if (!isClean) checkout.stageWork();
  return gitSync(checkout.top, ["write-tree"]);
}

/**
 * Stages and checks out the files of an earlier tree. The ledger and the mission file stay as they are. A file that no
 * commit holds is neither deleted nor left to be committed: it goes back to where the sprint moved it from, or else
 * into the folder `aside`. Returns the paths that are there.
 */
export function revertTo(checkout: Checkout, tree: string, aside: string): string[] {
  const { top } = checkout;
  const isRevertible = revertibleIn(checkout, "utf8");
  const setAside = new Set<string>();
  const putAside = (path: string): boolean => {
    const isMoved = move(top, path, join(aside, path));
    if (isMoved) setAside.add(path);
    return isMoved;
  };
  checkout.stageWork();
  const changed = new Set(checkout.staged(tree).filter(isRevertible));

  // First, since git deletes a whole folder to put a file back in its place. A submodule's folder it leaves.
  const untracked = checkout.untracked().filter(isRevertible);
  const origins = new Map(untracked.map((path) => checkout.spared.moveOf(path)).filter((one) => one !== undefined));
  const inTheWay = untracked.filter((path) => isUnderAny(path, changed) && !isGitTop(join(top, path)));
  for (const path of [...origins.keys(), ...inTheWay]) putAside(path);
  if (changed.size > 0) restore(checkout, tree);
  for (const [path, origin] of origins) {
    if (isFree(top, origin) && move(aside, path, join(top, origin))) setAside.delete(path);
  }

  // What only the sprint's own ignore rules hid, such as a new `.env`.
  for (let last = [...changed]; last.some((path) => path.endsWith(".gitignore")); ) {
    const uncovered = checkout.uncommitted().work.flatMap(({ path, isUntracked }) => (isUntracked ? [path] : []));
    last = uncovered.filter(isRevertible).filter(putAside);
  }
  return [...setAside];
}

/** By name, since restoring everything would undo a person's changes to files that git is told to overlook. */
function restore(checkout: Checkout, tree: string): void {
  // A character for each byte, so that a name that is not UTF-8 reaches git as it left it.
  const encoding = "latin1";
  const changed = new Set(checkout.staged(tree, { encoding }));
  // Where a file has become a folder, its name covers both, and git refuses the names under it.
  const paths = [...changed].filter(revertibleIn(checkout, encoding)).filter((path) => !isUnderAny(path, changed));
  const flags = ["--staged", "--worktree", "--no-recurse-submodules", "--pathspec-from-file=-", "--pathspec-file-nul"];
  const input = paths.join("\0");
  gitSync(checkout.top, ["--literal-pathspecs", "restore", "--source", tree, ...flags], { input, encoding });
}

function revertibleIn(checkout: Checkout, encoding: BufferEncoding): (path: string) => boolean {
  const missionFile = Buffer.from(checkout.pathOf(MISSION_FILE)).toString(encoding);
  return (path) => !isMissionRecord(path) && path !== missionFile;
}

function isUnderAny(path: string, names: Set<string>): boolean {
  return foldersOf(path).some((folder) => names.has(folder.slice(0, -1)));
}

function isFree(top: string, path: string): boolean {
  const statOf = (part: string): Stats | undefined => ifExists(() => lstatSync(resolve(top, part)));
  return !statOf(path) && foldersOf(path).every((folder) => statOf(folder)?.isDirectory() !== false);
}

/** As git does, it removes the folders that this empties. False if there is no such file. */
function move(base: string, path: string, destination: string): boolean {
  const source = join(base, path);
  if (ifExists(() => lstatSync(source)) === undefined) return false;
  mkdirSync(dirname(destination), { recursive: true });
  renameSync(source, destination);
  for (let folder = dirname(source); readdirSync(folder).length === 0; folder = dirname(folder)) rmdirSync(folder);
  return true;
}
