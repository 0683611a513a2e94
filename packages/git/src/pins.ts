import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix, relative, resolve, sep } from "node:path";
import { MAX_LINE_BYTES } from "@mission-ledger/core/limits";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Protection } from "@mission-ledger/core/schema/mission";
import type { Baseline } from "@mission-ledger/core/state";
import { readText } from "@mission-ledger/system/files";
import { askGit, gitTop, nulSeparated } from "@mission-ledger/system/git";
import { foldersAbove } from "@mission-ledger/system/paths";
import { sandboxAt, staysInCheckout } from "@mission-ledger/system/sandbox";
import { TOOL_FILES } from "@mission-ledger/system/tool-files";
import ignore from "ignore";
import picomatch from "picomatch";
import { escapePath, globSync } from "tinyglobby";
import { RECORDS } from "./own-files.ts";
import { pinOfFile } from "./pin-hash.ts";

// A pin is the hash of a protected file. An approval pins each file that a `protect` entry matches, and stores the
// ignore rules as they then are. A later check hashes those files again, and matches the entries again to find new
// ones. It passes over only what the stored rules ignore.

export type Pinning = Pick<Baseline, "protect" | "pins" | "ignoreRules">;

/** How the protected files stand against their pins. */
export interface PinCheck {
  /** Changed, removed, or added without `allowNew`. */
  changed: string[];
  /** Added under `allowNew`. */
  unpinned: string[];
}

const MAX_IGNORE_FILE_BYTES = 1024 * 1024;
/** A hash in quotes, and its colon. */
const BYTES_PER_PIN = 67;
const REST_OF_EVENT = 512;

/**
 * Pins the protected files as they are. A wildcard passes over what git ignores, since a fresh clone won't have it,
 * unless that is all that it matches. The ignore rules are kept, so that an agent can't hide a file by adding one.
 * Throws a `RefusalError` if the pins would not fit the ledger.
 */
export async function pinFiles(
  root: string,
  { protect, criteria }: Pick<Baseline, "protect" | "criteria">,
): Promise<Pinning & { unmatched: string[] }> {
  const found = patternsOf(protect).map((entry) => ({ entry, paths: matches(root, entry, protect) }));
  if (found.length === 0) return { protect, pins: {}, unmatched: [] };
  const ignoreRules = await readIgnoreRules(
    root,
    found.flatMap(({ paths }) => paths),
  );
  const tracked = new Set(nulSeparated((await askGit(root, ["ls-files", "-z"])) ?? ""));
  const matchesRules = ignoredBy(root, ignoreRules);
  const isIgnored = (path: string): boolean => !tracked.has(path) && matchesRules(path);
  const chosen = found.map(({ entry, paths }) => ({
    entry,
    paths: paths.every(isIgnored) ? paths : paths.filter((path) => !isIgnored(path)),
  }));
  const paths = [...new Set(chosen.flatMap((one) => one.paths))].sort();
  const bytes =
    Buffer.byteLength(JSON.stringify([paths, protect, criteria, ignoreRules])) +
    paths.length * BYTES_PER_PIN +
    REST_OF_EVENT;
  if (bytes > MAX_LINE_BYTES && paths.length * BYTES_PER_PIN > bytes / 10) throw tooMany(chosen, paths.length, bytes);
  const pins = paths.flatMap((path) => {
    const pin = pinOfFile(join(root, path));
    return pin === undefined ? [] : [[path, pin] as const];
  });
  return {
    protect,
    pins: Object.fromEntries(pins),
    ...(Object.keys(ignoreRules).length > 0 && { ignoreRules }),
    unmatched: found.filter(({ paths }) => paths.length === 0).map(({ entry }) => entry.path),
  };
}

function tooMany(chosen: { entry: Protection; paths: string[] }[], files: number, bytes: number): RefusalError {
  const [widest] = chosen.toSorted((one, other) => other.paths.length - one.paths.length);
  const fit = Math.floor((files * MAX_LINE_BYTES) / bytes / 10) * 10;
  const message =
    `protect matches ${files} files, and their paths and hashes must fit the limit of 1 MiB: about ${fit} such files. ` +
    `${widest?.entry.path} matches ${widest?.paths.length}. Narrow it, or leave a folder out with an entry such as "!test/fixtures/**".`;
  return new RefusalError(problem("invalid-event", message));
}

export function checkPins(root: string, { protect, pins, ignoreRules = {} }: Pinning): PinCheck {
  const isIgnored = ignoredBy(root, ignoreRules);
  const added = (entry: Protection): string[] =>
    matches(root, entry, protect)
      .filter((path) => !Object.hasOwn(pins, path) && (path === entry.path || !isIgnored(path)))
      .map((path) => (sandboxAt(root) ? upToLinkOut(root, path) : path));
  const entries = patternsOf(protect);
  const changed = new Set([
    ...Object.keys(pins).filter((path) => pinOfFile(join(root, path)) !== pins[path]),
    ...entries.filter(({ allowNew }) => !allowNew).flatMap(added),
  ]);
  const allowed = new Set(entries.filter(({ allowNew }) => allowNew).flatMap(added));
  return { changed: [...changed].sort(), unpinned: [...allowed].filter((path) => !changed.has(path)).sort() };
}

/** The `protect` entries that cover a path, as `checkPins` would find them. The file need not exist. */
export function entriesCovering(
  root: string,
  { protect, pins, ignoreRules = {} }: Pinning,
): (path: string) => Protection[] {
  const isIgnored = ignoredBy(root, ignoreRules);
  const covers = (pattern: string, path: string): boolean => {
    const own = path.split("/");
    const parts = pattern.replace(/\/$/, "").split("/");
    const glob = parts.map((part, index) => (part === own[index] ? escapePath(part) : part)).join("/");
    return picomatch.isMatch(path, [glob, `${glob}/**`], { dot: true });
  };
  return (path) =>
    patternsOf(protect).filter((entry) => {
      const pattern = posix.normalize(asGlob(entry.path));
      if (pattern === path) return true;
      if (!covers(pattern, path) || passedOver(pattern, protect).some((other) => covers(other, path))) return false;
      return Object.hasOwn(pins, path) || !isIgnored(path);
    });
}

/** A link that was made inside the sandbox must not list the person's files, so it stands for all that is behind it. */
function upToLinkOut(root: string, path: string): string {
  return foldersAbove(path).find((folder) => !staysInCheckout(join(root, folder))) ?? path;
}

function patternsOf(protect: Protection[]): Protection[] {
  return protect.filter(({ path }) => !path.startsWith("!"));
}

function matches(root: string, { path }: Protection, all: Protection[]): string[] {
  const pattern = asGlob(path);
  if (pinOfFile(join(root, pattern)) !== undefined) return [posix.normalize(pattern)];
  return globSync(withRealFolders(root, pattern), { cwd: root, dot: true, ignore: passedOver(pattern, all) });
}

/** People on Windows write test\**. To a glob, braces around one name would be part of it. */
function asGlob(pattern: string): string {
  return pattern.replace(/\\(?![()[\]{}!])/g, "/").replace(/^\{([^,{}]+)\}$/, "{$1,$1}");
}

function passedOver(pattern: string, all: Protection[]): string[] {
  // A pattern reaches into what tools write only by naming it.
  const skipped = [".git", RECORDS, ...TOOL_FILES.filter((name) => !pattern.includes(name))].map(
    (name) => `**/${name}/**`,
  );
  const excluded = all.filter((entry) => entry.path.startsWith("!")).map((entry) => entry.path.slice(1));
  return [...skipped, ...excluded];
}

/** Folders such as `app/(shop)/[id]` would read as patterns, so a start that exists is taken as it is. */
function withRealFolders(root: string, pattern: string): string {
  const parts = pattern.split("/");
  const isReal = (index: number): boolean => existsSync(join(root, ...parts.slice(0, index + 1)));
  return parts.map((part, index) => (isReal(index) && !part.includes("*") ? escapePath(part) : part)).join("/");
}

async function readIgnoreRules(root: string, paths: string[]): Promise<Record<string, string>> {
  const above = foldersAboveRoot(root);
  const personal = await personalRules(root, paths);
  const rules = [...new Set([".", ...above, ...paths.flatMap(foldersUpFrom)])].flatMap((folder) => {
    // First at the top, where every other rule outranks them, as in git.
    const lines = [...(folder === (above.at(-1) ?? ".") ? personal : []), ...rulesIn(join(root, folder, ".gitignore"))];
    return lines.length > 0 ? [[folder, lines.join("\n")] as const] : [];
  });
  return Object.fromEntries(rules);
}

/** From the global ignore file and `info/exclude`. The ledger is shared, so a rule for a file elsewhere stays out. */
async function personalRules(root: string, paths: string[]): Promise<string[]> {
  const top = gitTop(root);
  if (top === undefined) return [];
  const { XDG_CONFIG_HOME } = process.env;
  const files = [
    (await askGit(top, ["config", "--type=path", "core.excludesFile"])) ??
      join(XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore"),
    await askGit(top, ["rev-parse", "--git-path", "info/exclude"]),
  ];
  const names = new Set(paths.flatMap((path) => path.split("/")));
  const bearsOnPins = (rule: string): boolean =>
    /[*?[!]|^\.[^/]+\/?$/.test(rule) || names.has(posix.basename(rule.trim()));
  return files.flatMap((file) => (file ? rulesIn(resolve(top, file)) : [])).filter(bearsOnPins);
}

function rulesIn(file: string): string[] {
  const read = readText(file, MAX_IGNORE_FILE_BYTES);
  return read && "text" in read ? read.text.split(/\r?\n/).filter((line) => /^[^#\s]/.test(line)) : [];
}

/** `..`, `../..` and so on, up to the top of the checkout. */
function foldersAboveRoot(root: string): string[] {
  const steps = relative(root, gitTop(root) ?? root)
    .split(sep)
    .filter(Boolean);
  return steps.map((_, index) => steps.slice(0, index + 1).join("/"));
}

/** The nearest first. */
function foldersUpFrom(path: string): string[] {
  return [".", ...foldersAbove(path)].reverse();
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
    const folders = [...foldersUpFrom(path), ...outer];
    const from = (folder: string): string => relative(join(root, folder), join(root, path)).replaceAll(sep, "/");
    const opinions = folders.map((folder) => matchers.get(folder)?.test(from(folder)));
    return opinions.find((opinion) => opinion?.ignored || opinion?.unignored)?.ignored ?? false;
  };
}
