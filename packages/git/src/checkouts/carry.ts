import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  type Stats,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, posix, relative, resolve, sep } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { askGit } from "@mission-ledger/system/git";
import { foldersAbove, isInside } from "@mission-ledger/system/paths";
import { isSettings } from "@mission-ledger/system/secret-values";
import { unlinkedPath } from "@mission-ledger/system/untrusted";
import { globSync } from "tinyglobby";
import { isMissionRecord } from "../own-files.ts";
import { toBytes } from "../path-bytes.ts";
import { pinOfFile } from "../pin-hash.ts";
import type { Repository } from "../repository.ts";
import { FOLDER, type Inventory, stampOf } from "./inventory.ts";

/** A larger file is data, not settings, and only a whole copy of it is recognised. */
const MOST_BYTES_COMPARED = 1024 * 1024;
/** So is a folder of more files than this. */
const MOST_FILES_COMPARED = 200;
const SHORTEST_TELLING_LINE = 8;
/** Where installers write the path of the checkout: scripts, and Python's editable installs. */
const NAMES_ITS_CHECKOUT = /\/(\.?bin|Scripts)\/[^/]+$|\.(pth|egg-link)$|\/__editable__[^/]*\.py$/;

/** One of the person's files. */
interface CarriedFile {
  /** The top of the checkout that has it. */
  from: string;
  stats: Stats;
  /** The folder of installed packages that it is part of, such as a virtual environment. */
  packages: string | undefined;
  /** Whether it is one of a great many. */
  isBulk?: boolean;
}

/** By path, from the top of a checkout. */
export type Carried = Map<string, CarriedFile>;

/** An entry is a file, a folder or a pattern, from the mission's folder or else from the top. */
export function findCarried(repository: Repository, entries: string[]): { carried: Carried; unmatched: string[] } {
  const { top, main, prefix } = repository;
  const carried: Carried = new Map();
  const unmatched: string[] = [];
  for (const entry of entries) {
    const found: Carried = new Map();
    for (const folder of new Set([prefix, ""])) {
      const pattern = posix.join(folder, entry.replaceAll("\\", "/")).replace(/\/$/, "");
      if (found.size > 0 || pattern.split("/")[0] === "..") continue;
      for (const from of new Set([main, top])) {
        const paths = existsSync(join(from, pattern)) ? [pattern] : globSync(pattern, { cwd: from, dot: true });
        // What is named is followed if it is a link, so that an agent can't write through it.
        for (const path of paths.filter((one) => !repository.passesCommittedLink(join(from, one))))
          addFiles(found, path, { from, stats: statSync(join(from, path)), packages: undefined });
      }
    }
    if (found.size === 0) unmatched.push(entry);
    for (const [path, file] of found) carried.set(path, { ...file, isBulk: found.size > MOST_FILES_COMPARED });
  }
  return { carried, unmatched };
}

function addFiles(found: Carried, path: string, file: CarriedFile): void {
  const { from, stats } = file;
  if (path.split("/").includes(".git") || isMissionRecord(path)) return;
  if (stats.isFile() || stats.isSymbolicLink()) found.set(path, file);
  if (!stats.isDirectory()) return;
  const names = ifExists(() => readdirSync(join(from, path))) ?? [];
  const holdsPackages = names.includes("pyvenv.cfg") || posix.basename(path) === "node_modules";
  const packages = file.packages ?? (holdsPackages ? path : undefined);
  for (const name of names) {
    const stats = ifExists(() => lstatSync(join(from, path, name)));
    if (stats) addFiles(found, posix.join(path, name), { from, stats, packages });
  }
}

/** How copies that are still good look, so that they are not made again. */
export function inventoryOf(carried: Carried): Inventory {
  const inventory: Inventory = new Map();
  for (const [text, { stats }] of carried) {
    const path = toBytes(text);
    for (const folder of foldersAbove(path)) inventory.set(folder, FOLDER);
    if (stats.isFile()) inventory.set(path, stampOf(stats));
  }
  return inventory;
}

/** Copies the files that a checkout lacks. What led into the person's checkout is made to lead to `appearsAt`. */
export function copyCarried(top: string, carried: Carried, appearsAt: string): void {
  const lookAt = (path: string): Stats | undefined => ifExists(() => lstatSync(join(top, path)));
  for (const [path, { from, stats, packages }] of carried) {
    // A commit could hold a link where a folder should be, and lead the copy anywhere.
    if (lookAt(path) || foldersAbove(path).some((folder) => lookAt(folder)?.isDirectory() === false)) continue;
    const [source, place] = [join(from, path), join(top, path)];
    mkdirSync(dirname(place), { recursive: true });
    ifExists(() => {
      if (stats.isSymbolicLink()) {
        const target = resolve(dirname(source), readlinkSync(source));
        return symlinkSync(isInside(from, target) ? relative(dirname(source), target) || "." : target, place);
      }
      const text = packages !== undefined && NAMES_ITS_CHECKOUT.test(path) ? textOf(source) : "";
      const moved = text.includes("\0") ? text : relocated(text, from, appearsAt);
      if (moved !== text) return writeFileSync(place, moved, { mode: stats.mode });
      copyFileSync(source, place, constants.COPYFILE_FICLONE);
      utimesSync(place, stats.atimeMs / 1000, Math.round(stats.mtimeMs) / 1000);
    });
  }
}

/** A text in which each path under `from` is under `to`. */
export function relocated(text: string, from: string, to: string): string {
  const [first = "", ...rest] = text.split(from);
  const endsPath = (after: string): boolean => after.startsWith(sep) || /^(["'\s]|$)/.test(after);
  return first + rest.map((after) => (endsPath(after) ? to : from) + after).join("");
}

/**
 * Those of the changed files that are a copy of a carried file: whole, or with most of its lines. Honest work repeats the
 * ordinary lines of a file of settings, so what is private in one is left to `leaksIn`.
 */
export async function copiesOfCarried(
  top: string,
  base: string,
  changed: string[],
  carried: Carried,
): Promise<string[]> {
  const copies = new Set(changed.filter((path) => carried.has(path)));
  if (carried.size === 0) return [];
  const files = changed.flatMap((path) => {
    const stats = unlinkedPath(top, path) === undefined ? undefined : lstatSync(join(top, path));
    return stats?.isFile() ? [{ path, size: stats.size, text: textOf(join(top, path)) }] : [];
  });
  for (const [place, { from, stats, packages, isBulk }] of carried) {
    // Installed packages are nobody's secret.
    if (packages !== undefined || !stats.isFile() || stats.size === 0) continue;
    const source = join(from, place);
    const suspects = isBulk && existsSync(join(top, place)) ? files.filter(({ size }) => size === stats.size) : files;
    const lines = suspects.length > 0 ? tellingLines(textOf(source)) : [];
    const isData = !isSettings(lines);
    for (const { path, size, text } of suspects) {
      const isWhole = size === stats.size && pinOfFile(source) === pinOfFile(join(top, path));
      const shared = isWhole || isData ? lines.filter((line) => text.includes(line)) : [];
      const isMost = shared.join("").length * 2 > lines.join("").length;
      if ((isWhole && lines.length === 0) || (isMost && (await isAnyPrivate(top, base, shared)))) copies.add(path);
    }
  }
  return [...copies];
}

function textOf(path: string): string {
  return ifExists(() => (statSync(path).size > MOST_BYTES_COMPARED ? "" : readFileSync(path, "utf8"))) ?? "";
}

function tellingLines(text: string): string[] {
  const lines = text.includes("\0") ? [] : text.split("\n").map((line) => line.trim());
  return [...new Set(lines)].filter((line) => line.length >= SHORTEST_TELLING_LINE && !line.startsWith("#"));
}

/** A `.env` often began as a copy of a committed example, and what the two share is no secret. */
async function isAnyPrivate(top: string, base: string, lines: string[]): Promise<boolean> {
  if (lines.length === 0) return false;
  const search = ["grep", "--no-color", "-h", "-I", "--fixed-strings", "-f", "-", base];
  const committed = (await askGit(top, search, { input: `${lines.join("\n")}\n` })) ?? "";
  return lines.some((line) => !committed.includes(line));
}
