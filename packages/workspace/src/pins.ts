import { existsSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import type { Protection } from "@mission-ledger/core/schema/mission";
import type { Baseline } from "@mission-ledger/core/state";
import { readText } from "@mission-ledger/system/files";
import { gitTop } from "@mission-ledger/system/git";
import ignore from "ignore";
import { escapePath, globSync } from "tinyglobby";
import { pinOfFile } from "./pin-hash.ts";

export type Pinning = Pick<Baseline, "protect" | "pins" | "ignoreRules">;

/** How the protected files stand against their pins. */
export interface PinCheck {
  /** Changed, removed, or added without `allowNew`. */
  changed: string[];
  /** Added under `allowNew`. */
  unpinned: string[];
}

/** What tools write beside tests as they run. A pattern reaches into one only by naming it. */
const TOOL_CACHES = ["node_modules", "__pycache__", ".pytest_cache", ".DS_Store"];
const MAX_IGNORE_FILE_BYTES = 1024 * 1024;

/**
 * Pins the protected files as they are. A wildcard passes over what git ignores, since a fresh clone won't have it,
 * unless that is all that it matches. The ignore rules are kept, so that an agent can't hide a file by adding one.
 */
export function pinFiles(root: string, protect: Protection[]): Pinning & { unmatched: string[] } {
  const found = patternsOf(protect).map((entry) => ({ entry, paths: matches(root, entry, protect) }));
  const ignoreRules = readIgnoreRules(
    root,
    found.flatMap(({ paths }) => paths),
  );
  const isIgnored = ignoredBy(root, ignoreRules);
  const paths = found.flatMap(({ paths }) =>
    paths.every(isIgnored) ? paths : paths.filter((path) => !isIgnored(path)),
  );
  const pins = paths.sort().flatMap((path) => {
    const pin = pinOfFile(join(root, path));
    return pin === undefined ? [] : [[path, pin] as const];
  });
  return {
    protect,
    pins: Object.fromEntries(pins),
    ...(protect.length > 0 && Object.keys(ignoreRules).length > 0 && { ignoreRules }),
    unmatched: found.filter(({ paths }) => paths.length === 0).map(({ entry }) => entry.path),
  };
}

export function checkPins(root: string, { protect, pins, ignoreRules = {} }: Pinning): PinCheck {
  const isIgnored = ignoredBy(root, ignoreRules);
  const added = (entry: Protection): string[] =>
    matches(root, entry, protect).filter(
      (path) => !Object.hasOwn(pins, path) && (path === entry.path || !isIgnored(path)),
    );
  const entries = patternsOf(protect);
  const changed = new Set([
    ...Object.keys(pins).filter((path) => pinOfFile(join(root, path)) !== pins[path]),
    ...entries.filter(({ allowNew }) => !allowNew).flatMap(added),
  ]);
  const allowed = new Set(entries.filter(({ allowNew }) => allowNew).flatMap(added));
  return { changed: [...changed].sort(), unpinned: [...allowed].filter((path) => !changed.has(path)).sort() };
}

function patternsOf(protect: Protection[]): Protection[] {
  return protect.filter(({ path }) => !path.startsWith("!"));
}

function matches(root: string, { path }: Protection, all: Protection[]): string[] {
  // People on Windows write test\**.
  const pattern = path.replace(/\\(?![()[\]{}!])/g, "/");
  if (pinOfFile(join(root, pattern)) !== undefined) return [posix.normalize(pattern)];
  const skipped = [".git", ".mission", ...TOOL_CACHES.filter((name) => !pattern.includes(name))].map(
    (name) => `**/${name}/**`,
  );
  const excluded = all.filter((entry) => entry.path.startsWith("!")).map((entry) => entry.path.slice(1));
  return globSync(withRealFolders(root, pattern), { cwd: root, dot: true, ignore: [...skipped, ...excluded] });
}

/** Folders such as `app/(shop)/[id]` would read as patterns, so a start that exists is taken as it is. */
function withRealFolders(root: string, pattern: string): string {
  const parts = pattern.split("/");
  const isReal = (index: number): boolean => existsSync(join(root, ...parts.slice(0, index + 1)));
  return parts.map((part, index) => (isReal(index) && !part.includes("*") ? escapePath(part) : part)).join("/");
}

function readIgnoreRules(root: string, paths: string[]): Record<string, string> {
  const rules = [...new Set([".", ...foldersAboveRoot(root), ...paths.flatMap(foldersAbove)])].flatMap((folder) => {
    const read = readText(join(root, folder, ".gitignore"), MAX_IGNORE_FILE_BYTES);
    const lines = read && "text" in read ? read.text.split(/\r?\n/).filter((line) => /^[^#\s]/.test(line)) : [];
    return lines.length > 0 ? [[folder, lines.join("\n")] as const] : [];
  });
  return Object.fromEntries(rules);
}

/** `..`, `../..` and so on, up to the top of the checkout. */
function foldersAboveRoot(root: string): string[] {
  const steps = relative(root, gitTop(root) ?? root)
    .split(sep)
    .filter(Boolean);
  return steps.map((_, index) => steps.slice(0, index + 1).join("/"));
}

function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === "." ? [folder] : [folder, ...foldersAbove(folder)];
}

/** As in git, the nearest folder with an opinion decides. */
function ignoredBy(root: string, rules: Record<string, string>): (path: string) => boolean {
  const matchers = new Map(
    Object.entries(rules).map(([folder, text]) => [
      folder,
      ignore({ ignoreCase: false, allowRelativePaths: true }).add(text),
    ]),
  );
  const outer = Object.keys(rules)
    .filter((folder) => folder.startsWith(".."))
    .sort();
  return (path) => {
    const folders = [...foldersAbove(path), ...outer];
    const from = (folder: string): string => relative(join(root, folder), join(root, path)).replaceAll(sep, "/");
    const opinions = folders.map((folder) => matchers.get(folder)?.test(from(folder)));
    return opinions.find((opinion) => opinion?.ignored || opinion?.unignored)?.ignored ?? false;
  };
}
