import { lstatSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { gitSync, isGitTop, nulSeparated, tryGitSync } from "@mission-ledger/system/git";
import { isLog, isMissionRecord } from "./left-out.ts";

/** The mode and content hash of each file, by its path. */
export type Listing = Map<string, string>;

export const SUBMODULE = "160000";
const OWNER_MAY_RUN = 0o100;

/**
 * Every tracked and unignored file of a checkout, as git would store it, so that committing changes nothing.
 * The index vouches for the unchanged ones, and nothing is written.
 */
export function listCheckout(top: string): Listing {
  const listing: Listing = new Map();
  const unknown = new Set<string>();
  for (const row of nulSeparated(
    gitSync(top, ["ls-files", "-z", "-v", "--stage", "--modified", "--others", "--exclude-standard"]),
  )) {
    const isUntracked = row.startsWith("?");
    const path = isUntracked ? row.slice(2).replace(/\/$/, "") : row.slice(row.indexOf("\t") + 1);
    if (isMissionRecord(path) || (isUntracked && isLog(path))) continue;
    // Any other tag is a changed file, or one that git has been told not to look at.
    if (row.startsWith("H") && !row.startsWith(SUBMODULE, 2)) listing.set(path, row.slice(2, row.indexOf("\t") - 2));
    else unknown.add(path);
  }
  for (const path of unknown) listing.delete(path);
  for (const [path, entry] of listFromDisk(top, unknown)) listing.set(path, entry);
  return listing;
}

export function* listFromDisk(top: string, paths: Iterable<string>): Generator<[string, string]> {
  const files: [path: string, mode: string][] = [];
  for (const path of paths) {
    const full = join(top, path);
    const stats = ifExists(() => lstatSync(full));
    if (stats?.isFile()) files.push([path, stats.mode & OWNER_MAY_RUN ? "100755" : "100644"]);
    else if (stats?.isSymbolicLink())
      yield [path, `120000 ${gitSync(top, ["hash-object", "--stdin"], { input: readlinkSync(full) })}`];
    else if (stats?.isDirectory() && isGitTop(full)) {
      for (const [inner, entry] of listCheckout(full)) yield [`${path}/${inner}`, entry];
    }
  }
  const hashes = hashFiles(
    top,
    files.map(([path]) => path),
  );
  for (const [index, [path, mode]] of files.entries()) yield [path, `${mode} ${hashes[index]}`];
}

function hashFiles(top: string, paths: string[]): string[] {
  if (paths.length === 0) return [];
  const input = paths.map((path) => `"${path.replace(/["\\]/g, "\\$&").replace(/\n/g, "\\n")}"\n`).join("");
  const { ok, out } = tryGitSync(top, ["hash-object", "--stdin-paths"], { input });
  if (ok) return out.split("\n");
  // git stops at a file that it can't read, such as one that vanished a moment ago.
  const hashed = out.split("\n").slice(0, -1);
  return [...hashed, "unreadable", ...hashFiles(top, paths.slice(hashed.length + 1))];
}
