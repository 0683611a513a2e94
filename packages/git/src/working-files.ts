import { hash } from "node:crypto";
import { lstatSync, readlinkSync } from "node:fs";
import { join, relative, sep } from "node:path";
import type { Baseline } from "@mission-ledger/core/state";
import { ifExists, isExecutable } from "@mission-ledger/system/files";
import { checkoutOf, git, isGitTop, nulSeparated, tryGit } from "@mission-ledger/system/git";
import { isMissionRecord } from "./own-files.ts";
import { pathLine } from "./path-bytes.ts";
import { pinOfFile } from "./pin-hash.ts";

// The files of a folder as they are, committed or not: for sessions, the dry run, and missions that make no commits.

const SUBMODULE = "160000";

/** The mode and content hash of each file, by its path. */
type Listing = Map<string, string>;

export interface Fingerprint {
  tree: string;
  /** A row for each file, sorted: its path, a tab and its hash. */
  rows: string[];
}

/** Left out while it is untracked, so that `nohup mission run &` and `mission run > night.log` outdate no report. */
export function isLog(path: string): boolean {
  return /(^|\/)nohup\.out$|\.log$/.test(path);
}

/** Of the checkout's tracked and unignored files, and the pinned ones. Outside git with no pins, there is none. */
export async function fingerprint(
  root: string,
  baseline: Pick<Baseline, "pins"> | null,
): Promise<Fingerprint | undefined> {
  const top = await checkoutOf(root);
  const pinned = Object.keys(baseline?.pins ?? {});
  if (top === undefined && pinned.length === 0) return undefined;
  const listing: Listing = top === undefined ? new Map() : await listCheckout(top);
  const prefix = top === undefined || top === root ? "" : `${relative(top, root).replaceAll(sep, "/")}/`;
  for (const path of pinned) {
    // A pinned link stands for what it points to, which git doesn't follow.
    if (!listing.get(prefix + path)?.startsWith("100"))
      listing.set(prefix + path, pinOfFile(join(root, path)) ?? "missing");
  }
  const rows = Array.from(listing, ([path, entry]) => `${path}\t${entry}`).sort();
  return { tree: hash("sha256", rows.join("\0")), rows };
}

export function pathOfRow(row: string): string {
  return row.slice(0, row.lastIndexOf("\t"));
}

/** The paths that were changed, added or removed between two fingerprints. */
export function changedBetween(before: readonly string[], after: readonly string[]): string[] {
  const [was, is] = [new Set(before), new Set(after)];
  const rows = [...before.filter((row) => !is.has(row)), ...after.filter((row) => !was.has(row))];
  return [...new Set(rows.map(pathOfRow))].sort();
}

/**
 * Every tracked and unignored file of a checkout, as git would store it, so that committing changes nothing.
 * The index vouches for the unchanged ones, and nothing is written.
 */
async function listCheckout(top: string): Promise<Listing> {
  const listing: Listing = new Map();
  const unknown = new Set<string>();
  const rows = await git(top, ["ls-files", "-z", "-v", "--stage", "--modified", "--others", "--exclude-standard"]);
  for (const row of nulSeparated(rows)) {
    const isUntracked = row.startsWith("?");
    const path = isUntracked ? row.slice(2).replace(/\/$/, "") : row.slice(row.indexOf("\t") + 1);
    if (isMissionRecord(path) || (isUntracked && isLog(path))) continue;
    // Any other tag is a changed file, or one that is assume-unchanged or skip-worktree.
    if (row.startsWith("H") && !row.startsWith(SUBMODULE, 2)) listing.set(path, row.slice(2, row.indexOf("\t") - 2));
    else unknown.add(path);
  }
  const modes = new Map<string, string>();
  for (const path of unknown) {
    listing.delete(path);
    const full = join(top, path);
    const stats = ifExists(() => lstatSync(full));
    if (stats?.isFile()) modes.set(path, modeOf(stats));
    else if (stats?.isSymbolicLink())
      listing.set(path, `120000 ${await git(top, ["hash-object", "--stdin"], { input: readlinkSync(full) })}`);
    else if (stats?.isDirectory() && isGitTop(full)) addUnder(listing, path, await listCheckout(full));
  }
  const hashes = await hashFiles(top, [...modes.keys()]);
  for (const [index, [path, mode]] of [...modes].entries()) listing.set(path, `${mode} ${hashes[index]}`);
  return listing;
}

/** Git's mode for a regular file. */
function modeOf({ mode }: { mode: number }): string {
  return isExecutable(mode) ? "100755" : "100644";
}

function addUnder(listing: Listing, folder: string, inner: Listing): void {
  for (const [path, entry] of inner) listing.set(`${folder}/${path}`, entry);
}

async function hashFiles(top: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const input = paths.map(pathLine).join("");
  const { ok, out, wasCutOff } = await tryGit(top, ["hash-object", "--stdin-paths"], { input });
  if (ok) return out.split("\n");
  if (wasCutOff) return paths.map(() => "unreadable");
  // git stops at a file that it can't read, such as one that vanished a moment ago.
  const hashed = out.split("\n").slice(0, -1);
  return [...hashed, "unreadable", ...(await hashFiles(top, paths.slice(hashed.length + 1)))];
}
