import { lstatSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasModes, ifExists } from "@mission-ledger/system/files";
import { askGit, git, nulSeparated, tryGit } from "@mission-ledger/system/git";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import { isMissionRecord, modeOf } from "../fingerprint.ts";
import { pinOfFile } from "../pin-hash.ts";
import { MISSION_FILE } from "../root.ts";
import { unlessUnreadable } from "./ignored-files.ts";

// A fingerprint takes each file as git would store it. This is what a clone may lack though the two agree.

/** A mission's folder, the top of its checkout, and its folder in git's. */
export interface Folders {
  root: string;
  top: string;
  safe: LocalFolder;
}

/** Of the paths that `isWanted` picks, those that a clone would have otherwise, each with the words for what it lacks. */
export async function findUnseen(folders: Folders, isWanted: (path: string) => boolean): Promise<Map<string, string>> {
  const { top } = folders;
  const wanted = (path: string): boolean => !isMissionRecord(path) && isWanted(path);
  const listed = async (...args: string[]): Promise<string[]> =>
    nulSeparated(await git(top, ["ls-files", "-z", ...args])).filter(wanted);
  const [modes, filtered, untracked, removed] = await Promise.all([
    withOtherModes(folders, wanted),
    changedByFilters(top, wanted),
    listed("--others", "--directory", "--exclude-standard"),
    listed("--deleted"),
  ]);
  const empty = untracked.filter((path) => path.endsWith("/") && holdsNoFile(join(top, path)));
  const named = (what: string, paths: string[]): [string, string][] => paths.map((path) => [path, `${what} ${path}`]);
  return new Map([
    ...named("the mode of", modes),
    ...named("what a filter changes in", filtered),
    ...named("the removal of", removed),
    ...named("the empty folder", empty),
  ]);
}

/** Git keeps a file's old mode if it is told that the file system has no modes, or no links. */
async function withOtherModes({ root, top, safe }: Folders, isWanted: (path: string) => boolean): Promise<string[]> {
  const settings = await askGit(top, ["config", "--type=bool", "--get-regexp", "^core\\.(filemode|symlinks)$"]);
  if (!settings?.includes("false")) return [];
  const isBitReal = hasModes(safe.path, join(root, MISSION_FILE));
  return nulSeparated(await git(top, ["ls-files", "-z", "--stage"])).flatMap((row) => {
    const [stored, path] = [row.slice(0, row.indexOf(" ")), row.slice(row.indexOf("\t") + 1)];
    const stats = isWanted(path) ? ifExists(() => lstatSync(join(top, path))) : undefined;
    if (!stats?.isFile()) return [];
    return !stored.startsWith("100") || (isBitReal && stored !== modeOf(stats)) ? path : [];
  });
}

/** The files that don't come back as they are, line ends apart, when git checks out what their filter made of them. */
export async function changedByFilters(top: string, isWanted: (path: string) => boolean): Promise<string[]> {
  const settings = await askGit(top, ["config", "--name-only", "--get-regexp", "^filter\\..*\\.(clean|process)$"]);
  // LFS drops nothing, and its files are large, and may have to be fetched.
  const filters = new Set(settings?.match(/(?<=^filter\.)(?!lfs\.\w+$).*(?=\.)/gm));
  if (filters.size === 0) return [];
  const input = nulSeparated(await git(top, ["ls-files", "-z"]))
    .filter(isWanted)
    .join("\0");
  const attributes = await git(top, ["check-attr", "-z", "--stdin", "filter"], { input });
  const paths = [...attributes.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)].flatMap(([, path = "", filter = ""]) =>
    filters.has(filter) && ifExists(() => lstatSync(join(top, path)))?.isFile() ? path : [],
  );
  if (paths.length === 0) return [];
  const clone = mkdtempSync(join(tmpdir(), "mission-filtered-"));
  try {
    // What a filter fails to give back, a clone lacks too.
    await tryGit(top, ["checkout-index", "-z", "--stdin", `--prefix=${clone}/`], { input: paths.join("\0") });
    return paths.filter((path) => pinOfFile(join(clone, path)) !== pinOfFile(join(top, path)));
  } finally {
    rmSync(clone, { recursive: true, force: true });
  }
}

function holdsNoFile(folder: string): boolean {
  const entries = unlessUnreadable(() => readdirSync(folder, { withFileTypes: true }));
  return entries?.every((entry) => entry.isDirectory() && holdsNoFile(join(folder, entry.name))) === true;
}
