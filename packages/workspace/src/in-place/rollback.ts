import { copyFileSync, lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync, type Stats } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { isGitTop } from "@mission-ledger/system/git";
import { isMissionRecord, listCommit } from "../fingerprint.ts";
import { MISSION_FILE } from "../root.ts";
import { bare, stepsTo } from "./ignored-files.ts";
import { compareWithHead } from "./uncommitted.ts";
import { changedByFilters } from "./unseen.ts";
import { type GitPath, pathsOf, type WorkingTree } from "./working-tree.ts";

export interface Reverted {
  /** The paths that git restored. */
  paths: Set<string>;
  /** The files that are now in the folder `aside`. */
  setAside: string[];
}

/**
 * Stages and checks out a sprint's `changes` as they were in the tree `before`. Every other file stays, so what a person
 * has saved since does too. Nothing is deleted or overwritten that HEAD doesn't hold: it goes back to where the sprint
 * moved it from, or else into the folder `aside`.
 */
export async function revert(tree: WorkingTree, before: string, changes: GitPath[], aside: string): Promise<Reverted> {
  const { top, ignored } = tree;
  const setAside = new Set<string>();
  const putAside = (path: string): boolean => move(top, path, join(aside, path)) && Boolean(setAside.add(path));
  const isRevertible = ({ path }: GitPath): boolean => !isMissionRecord(path) && path !== tree.pathOf(MISSION_FILE);

  const status = (await tree.status()).filter(isRevertible);
  const { work, heldBack } = await tree.pending(status);
  const { files, differing } = await compareWithHead(top);
  const target = await listCommit(top, before);
  // Node can't name a file that is not UTF-8, so it can't save one either.
  const unsaveable = new Set(status.flatMap(({ path, raw }) => (path.includes("\uFFFD") ? raw : [])));
  const ours = new Set(changes.flatMap(({ raw }) => (unsaveable.has(raw) ? [] : raw)));
  const moves = ignored.movesIn(pathsOf(status));
  const edited = heldBack.filter(({ path }) => ignored.edited.has(path));
  const overwritten = heldBack.filter((one) => !one.isUntracked && (moves.has(one.path) || edited.includes(one)));
  const restored = [
    ...(await tree.staged(before)).filter((one) => ours.has(one.raw) && isRevertible(one)),
    ...overwritten,
  ];
  const paths = new Set(pathsOf(restored));
  for (const path of await changedByFilters(top, (one) => paths.has(one))) differing.add(path);

  const saveUnlessCommitted = (path: string): void => {
    const isFolder = statOf(top, path)?.isDirectory();
    if (isFolder && !isGitTop(join(top, path)))
      for (const name of readdirSync(join(top, path))) saveUnlessCommitted(`${path}/${name}`);
    // Git leaves a repository alone, unless a file is to have its place.
    else if (isFolder ? stepsTo(path).some((step) => target.has(bare(step))) : !files.has(path) || differing.has(path))
      putAside(path);
  };
  for (const path of [...moves.keys(), ...pathsOf(edited)]) putAside(path);
  for (const path of paths)
    saveUnlessCommitted(bare(stepsTo(path).find((step) => !statOf(top, step)?.isDirectory()) ?? path));

  const flags = ["--staged", "--worktree", "--no-recurse-submodules", "--ignore-skip-worktree-bits"];
  // Where a file has become a folder, its name covers both, and git refuses the names under it.
  const outermost = restored.filter(
    ({ path }) => !stepsTo(path).some((step) => step !== path && paths.has(bare(step))),
  );
  await tree.onPaths(["restore", "--source", before, ...flags], outermost);

  // A link or a stub that was left in a moved file's place.
  for (const origin of [...moves.values(), ...ignored.edited.values()])
    if (isFileOrLink(top, origin) && !statOf(aside, origin)) putAside(origin);
  for (const [path, origin] of moves)
    if (isFree(top, origin) && move(aside, path, join(top, origin))) setAside.delete(path);
  for (const [path, copy] of ignored.vanished().filter(([path]) => isFree(top, path))) {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    copyFileSync(copy, join(top, path));
  }

  // What only the sprint's own ignore rules hid, such as a new `.env`, must not go into the next commit.
  const wasInSight = new Set(pathsOf(work));
  for (let last = [...paths]; last.some((path) => path.endsWith(".gitignore")); ) {
    const uncovered = (await tree.pending()).work.filter((one) => one.isUntracked && !wasInSight.has(one.path));
    last = pathsOf(uncovered.filter(isRevertible)).filter(putAside);
  }
  return { paths, setAside: [...setAside] };
}

function statOf(top: string, path: string): Stats | undefined {
  return ifExists(() => lstatSync(resolve(top, path)));
}

/** Reached through folders alone: a link on the way could lead anywhere. */
function isFileOrLink(top: string, path: string): boolean {
  return stepsTo(path).every((step) => statOf(top, step)?.isDirectory() === (step !== path));
}

function isFree(top: string, path: string): boolean {
  return !statOf(top, path) && stepsTo(path).every((step) => statOf(top, step)?.isDirectory() !== false);
}

/** As git does, it removes the folders that this empties. False if there is no such file. */
function move(base: string, path: string, destination: string): boolean {
  if (!statOf(base, path)) return false;
  mkdirSync(dirname(destination), { recursive: true });
  renameSync(resolve(base, path), bare(destination));
  for (let folder = dirname(join(base, path)); readdirSync(folder).length === 0; folder = dirname(folder))
    rmdirSync(folder);
  return true;
}
