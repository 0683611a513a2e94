import { lstatSync, readdirSync, type Stats } from "node:fs";
import { ifExists } from "@mission-ledger/system/files";
import { foldersAbove } from "@mission-ledger/system/paths";
import { remove } from "@mission-ledger/system/untrusted";
import { onDisk } from "../path-bytes.ts";

// Paths here are git's bytes: see `path-bytes.ts`.

export const FOLDER = "folder";

/** What `setup` made: each path with its size and time. Its folders, and those above them, are there too. */
export type Inventory = Map<string, string>;

/** Whether a path that git gave leads to a place in the checkout, with no link on the way. The last part may be one. */
export function isWithin(top: string, path: string): boolean {
  const isFolder = (folder: string): boolean => stampAt(top, folder) === FOLDER;
  return (
    path.split("/").every((name) => name !== ".." && name !== ".") && path !== "" && foldersAbove(path).every(isFolder)
  );
}

export function takeInventory(top: string, roots: string[]): Inventory {
  const inventory: Inventory = new Map(roots.flatMap(foldersAbove).map((folder) => [folder, FOLDER]));
  const add = (path: string): void => {
    const stamp = stampAt(top, path);
    if (stamp !== undefined) inventory.set(path, stamp);
    if (stamp === FOLDER) entriesOf(top, path).forEach(add);
  };
  roots.forEach(add);
  return inventory;
}

/** Removes the untracked paths that are in neither inventory, or have changed. Returns whether all that `setup` made is left. */
export function prune(top: string, untracked: string[], inventory: Inventory, carried: Inventory): boolean {
  let missing = 0;
  for (const stamp of inventory.values()) missing += Number(stamp !== FOLDER);
  const visit = (path: string): void => {
    const stamp = inventory.get(path) ?? carried.get(path);
    if (stamp === undefined || stamp !== stampAt(top, path)) remove(onDisk(top, path));
    else if (stamp === FOLDER) entriesOf(top, path).forEach(visit);
    else if (inventory.has(path)) missing -= 1;
  };
  untracked.forEach(visit);
  return missing === 0;
}

/** Not by ctime, which changes when a package manager links the same file into another checkout. */
export function stampOf(stats: Stats): string {
  return stats.isDirectory() ? FOLDER : `${stats.mode}.${stats.size}.${Math.round(stats.mtimeMs)}`;
}

function stampAt(top: string, path: string): string | undefined {
  const stats = ifExists(() => lstatSync(onDisk(top, path)));
  return stats && stampOf(stats);
}

function entriesOf(top: string, folder: string): string[] {
  return readdirSync(onDisk(top, folder), "latin1").map((name) => `${folder}/${name}`);
}
