import { lstatSync } from "node:fs";
import { join } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { isGitTop } from "@mission-ledger/system/git";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import type { Observed } from "@mission-ledger/tick/observed";
import { differences, type Listing, listCheckout, listCommit } from "../fingerprint.ts";
import { stepsTo } from "./ignored-files.ts";
import { changedAt } from "./journal.ts";
import { type Folders, findUnseen } from "./unseen.ts";

// What runs in this checkout measured and no commit holds. It is kept in git's folder, so `tick` and `status` read it too.

const FILE = "uncommitted.json";
const MOST_NAMED = 200;

export interface Uncommitted {
  /** Work that a runner was to commit, each path with what HEAD had there instead. It stands in the way of DONE. */
  owed: [path: string, inHead: string][];
  cause: string;
  /** What was left out on purpose. DONE names it. */
  leftOut: string[];
  /** Where a clone differs though the fingerprint doesn't show it. DONE names these too. */
  unseen: string[];
  /** What has changed since this time has yet to be searched for those. */
  searchFrom?: number;
}

/** The files as they are, beside those of HEAD. */
export interface Comparison {
  files: Listing;
  head: Listing;
  differing: Set<string>;
}

export async function compareWithHead(top: string): Promise<Comparison> {
  const [files, head] = await Promise.all([listCheckout(top), listCommit(top)]);
  return { files, head, differing: new Set(differences(files, head)) };
}

export function readUncommitted(safe: LocalFolder): Uncommitted {
  return { owed: [], cause: "", leftOut: [], unseen: [], ...JSON.parse(safe.read(FILE) || "{}") };
}

/** `owed` and `cause` replace the last ones, and `leftOut` adds to them. Returns the names that are new there. */
export function noteUncommitted(top: string, safe: LocalFolder, news: Partial<Uncommitted>): string[] {
  const last = readUncommitted(safe);
  const kept = last.leftOut.filter((path) => isThere(top, path));
  const names = new Set(namesOf(top, kept));
  const added = (news.leftOut ?? []).filter((path) => names.size < names.add(nameOf(top, path)).size);
  // A source file that an old rule hides matters more than a build folder.
  const isFolder = (path: string): number => Number(path.endsWith("/"));
  const leftOut = [...added, ...kept].sort((one, other) => isFolder(one) - isFolder(other)).slice(0, MOST_NAMED);
  safe.replace(FILE, JSON.stringify({ ...last, ...news, leftOut }));
  return namesOf(top, added).slice(0, MOST_NAMED);
}

/** It goes through the whole checkout, so it is done for a verdict and not after each sprint. */
export async function noteUnseen(folders: Folders): Promise<void> {
  const { top, safe } = folders;
  const now = Date.now();
  const { unseen, searchFrom = now } = readUncommitted(safe);
  // Moving a folder changes no time of what is in it.
  const isWanted = (path: string): boolean =>
    unseen.includes(path) || stepsTo(path).some((step) => (changedAt(join(top, step)) ?? now) >= searchFrom);
  const found = await findUnseen(folders, isWanted);
  noteUncommitted(top, safe, { unseen: [...found.keys()].slice(0, MOST_NAMED), searchFrom: now });
}

/** What of that still holds. `measured` has the paths of the fingerprint. As a rule this asks git nothing. */
export async function observeUncommitted(
  folders: Folders,
  measured: Set<string>,
): Promise<Pick<Observed, "uncommitted" | "leftOut">> {
  const { top, safe } = folders;
  const { owed, cause, leftOut, unseen } = readUncommitted(safe);
  const now = owed.length > 0 || leftOut.some((path) => measured.has(path)) ? await compareWithHead(top) : undefined;
  const differing = owed.filter(([path]) => now?.differing.has(path));
  // Once a person has committed a file, what differs in it is their own edit.
  const files = differing.flatMap(([path, inHead]) => ((now?.head.get(path) ?? "") === inHead ? path : []));
  const lacking = leftOut.filter((path) => (measured.has(path) ? now?.differing.has(path) : isThere(top, path)));
  const whole = namesOf(top, [...differing.map(([path]) => path), ...lacking]);
  const isWanted = (path: string): boolean => unseen.includes(path) && !whole.includes(path);
  const parts = unseen.length > 0 ? (await findUnseen(folders, isWanted)).values() : [];
  return {
    uncommitted: files.length > 0 ? { files: files.slice(0, MOST_NAMED), cause } : undefined,
    leftOut: [...whole, ...parts],
  };
}

/** The submodule or nested repository that a file is in, with a slash at its end. */
export function repositoryAround(top: string, path: string): string | undefined {
  return stepsTo(path).find((step) => step.endsWith("/") && isGitTop(join(top, step)));
}

/** A link counts, wherever it leads. */
export function isThere(top: string, path: string): boolean {
  return ifExists(() => lstatSync(join(top, path))) !== undefined;
}

function nameOf(top: string, path: string): string {
  return repositoryAround(top, path) ?? path;
}

function namesOf(top: string, paths: string[]): string[] {
  return [...new Set(paths.map((path) => nameOf(top, path)))];
}
