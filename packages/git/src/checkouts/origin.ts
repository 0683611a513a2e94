// An agent's host must find in its checkout what it would find at home, and nothing that an earlier agent gave itself.
// So two things are laid over the commit. Settings that sprints have changed go back to the person's last version. Then
// come the hosts' files that the person has not committed, and the files that their instructions import. The overlay is
// undone before the agent's work is collected, so none of it lands.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, posix, relative } from "node:path";
import { isFile } from "@mission-ledger/system/files";
import { askGit, nulSeparated } from "@mission-ledger/system/git";
import { importsIn } from "@mission-ledger/system/instructions";
import type { Origin } from "@mission-ledger/system/origin";
import { foldersAbove, isInside } from "@mission-ledger/system/paths";
import { together } from "@mission-ledger/system/pause";
import { unlinkedPath } from "@mission-ledger/system/untrusted";
import { globSync } from "tinyglobby";
import { canWiden, INSTRUCTIONS, isHostsFile, SETTINGS } from "../host-files.ts";
import { toBytes } from "../path-bytes.ts";
import type { Repository } from "../repository.ts";
import { askOnce } from "../trees.ts";
import type { PrivateCheckout } from "./checkout.ts";
import { Overlay } from "./overlay.ts";

const PATHSPECS = SETTINGS.flatMap((name) => [`:(top,glob)**/${name}`, `:(top,glob)**/${name}/**`]);
/** These are one person's by their names, even if an agent is the first to write them. */
const NEVER_COMMITTED = [".claude/settings.local.json", "CLAUDE.local.md"];
/** A commit's line in a log, or one of its changes. Each is read to its NUL, so no path or trailer can pass for another. */
const LOG_ROW = /commit (\w+) (\w*)[^\0]*|:(\d+) \d+ (\w+) \w+ \w\0([^\0]*)/g;
const MERGE = / parents \w+ \w/;

/** What sprints have added to the branch. */
export interface SprintHistory {
  /** The commit at which the mission began. */
  since: string | undefined;
  /** The commits that sprints made. */
  commits: Set<string>;
  /** What the checkout holds, which may be an earlier try that has not landed. */
  head: string;
}

/** What git says of the hosts' files. It needs no checkout, so it can be asked while one is made ready. */
export interface HostFiles {
  /** The rows of `git status`, for each of the person's checkouts. */
  statuses: Map<string, string[]>;
  /** The settings that sprints have changed, each as it was before. */
  beforeSprints: Map<string, { mode: string; blob: string }>;
  since: string | undefined;
}

export async function findHostFiles(repository: Repository, history?: SprintHistory): Promise<HostFiles> {
  const homes = [...new Set([repository.main, repository.top])];
  const [statuses, beforeSprints] = await together([
    together(homes.map(async (home) => [home, await statusOf(home)] as const)),
    history && settingsBeforeSprints(repository, history),
  ]);
  return { statuses: new Map(statuses), beforeSprints: beforeSprints ?? new Map(), since: history?.since };
}

/** Call it when the checkout is ready for its agent, and `removeHostFiles` when that has ended. */
export async function addHostFiles(
  checkout: PrivateCheckout,
  { statuses, beforeSprints, since }: HostFiles,
): Promise<Origin> {
  const { top, source } = checkout;
  const { repository } = source;
  const homes = [...statuses.keys()];
  const overlay = new Overlay(top);
  overlay.forget();
  for (const [path, { mode, blob }] of [...beforeSprints].sort(([a], [b]) => a.length - b.length)) {
    if (!canWiden(path, textIn(top, path))) continue;
    const text = mode.startsWith("100") ? `${await repository.git(["cat-file", "blob", blob])}\n` : undefined;
    overlay.put(path, text, { mode: Number.parseInt(mode, 8), keepsEdits: true });
  }

  const folders = ["", ...foldersAbove(`${repository.prefix}.`)];
  const inEachFolder = (names: string[]): string[] => folders.flatMap((one) => names.map((name) => join(one, name)));
  for (const path of inEachFolder(NEVER_COMMITTED)) if (!existsSync(join(top, path))) overlay.put(path, undefined);
  for (const path of inEachFolder(SETTINGS).flatMap((one) => madeBySetup(checkout, one))) overlay.put(path, undefined);
  const own = new Set<string>();
  const bring = (path: string, home: string): void => {
    overlay.put(path, readFileSync(join(home, path)), { mode: statSync(join(home, path)).mode });
    own.add(path);
  };
  for (const [home, rows] of statuses) {
    const { edited, untracked } = uncommittedIn(home, rows);
    // The person may be on a branch that doesn't track what this one does.
    const isMissing = (path: string): boolean => own.has(path) || !existsSync(join(top, path));
    for (const path of [...edited, ...untracked.filter(isMissing)]) bring(path, home);
  }

  const imported: string[] = [];
  const instructions = new Set(inEachFolder([...INSTRUCTIONS, ".claude/CLAUDE.md"]));
  for (const path of instructions) {
    for (const home of homes) {
      for (const file of await importsOf(checkout, home, path, own.has(path) ? undefined : since)) {
        const name = relative(home, file);
        if (!isInside(home, file)) imported.push(file);
        else if (instructions.add(name) && !existsSync(join(top, name))) bring(name, home);
      }
    }
  }
  const carried = Array.from(checkout.carried).flatMap(([path, { packages }]) => (packages === undefined ? path : []));
  return { homes, top, carried, imported: [...new Set(imported)], put: overlay.put.bind(overlay) };
}

/** Gives the paths at which that drops an edit of the agent's. */
export function removeHostFiles(top: string): string[] {
  return new Overlay(top).undo();
}

/** A person's commit to a file accepts all that was done to it before. */
async function settingsBeforeSprints(
  repository: Repository,
  { since, commits, head }: SprintHistory,
): Promise<HostFiles["beforeSprints"]> {
  const before: HostFiles["beforeSprints"] = new Map();
  if (commits.size === 0) return before;
  const hasStart = since && (await askOnce(repository, "exists", [since], () => repository.commitAt(since)));
  // The trailer outlives a rebase.
  const format = "--format=commit %H %(trailers:key=Mission-Sprint,valueonly,separator=%x20) parents %P";
  const options = ["--reverse", "--topo-order", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-show-signature"];
  const range = hasStart ? ["--ignore-missing", head, `^${since}`] : [head];
  const logOf = (paths: string[]): Promise<string> =>
    repository.git(["log", ...options, format, ...range, "--", ...paths]);
  // Pathspecs are slow to match. They keep a whole history short, and leave out a merged branch that changed no setting.
  const whole = hasStart ? await logOf([]) : undefined;
  const log = whole === undefined || MERGE.test(whole) ? await logOf(PATHSPECS) : whole;
  let isSprints = false;
  for (const [, commit, sprint, mode = "", blob = "", path = ""] of log.matchAll(LOG_ROW)) {
    if (commit) isSprints = sprint !== "" || commits.has(commit);
    if (!path.split("/").some((name) => SETTINGS.includes(name))) continue;
    if (!isSprints) before.delete(path);
    else if (!before.has(path)) before.set(path, { mode, blob });
  }
  return before;
}

/** `setup` runs what agents wrote. If it makes these at home too, the person's copies take their place. */
function madeBySetup(checkout: PrivateCheckout, path: string): string[] {
  if (checkout.carried.has(path) || !isHostsFile(path)) return [];
  if (checkout.isSetupOrCarriedFile(toBytes(path))) return [path];
  const folder = unlinkedPath(checkout.top, path);
  if (folder === undefined || isFile(folder)) return [];
  return readdirSync(folder).flatMap((name) => madeBySetup(checkout, join(path, name)));
}

/** With no pathspecs, since git would try each of them on every file. */
async function statusOf(home: string): Promise<string[]> {
  const options = ["--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching", "--ignore-submodules"];
  const listing = await askGit(home, ["--no-optional-locks", "status", "--branch", ...options]);
  return nulSeparated(listing ?? "").slice(1);
}

/** The hosts' files that differ from the commit in one of the person's checkouts, whether git ignores them or not. */
function uncommittedIn(home: string, rows: string[]): Record<"edited" | "untracked", string[]> {
  const filesOf = (row: string): string[] => {
    const path = row.slice(3).replace(/\/$/, "");
    if (!isHostsFile(path) || !existsSync(join(home, path))) return [];
    if (isFile(join(home, path))) return [path];
    const ignore = ["**/node_modules", "**/.git", "worktrees"];
    const names = globSync("**", { cwd: join(home, path), dot: true, ignore });
    return names.map((name) => posix.join(path, name)).filter(isHostsFile);
  };
  const isUntracked = (row: string): boolean => /^[?!]/.test(row);
  return {
    edited: rows.filter((row) => !isUntracked(row)).flatMap(filesOf),
    untracked: rows.filter(isUntracked).flatMap(filesOf),
  };
}

/** Only those that it had at `since`, or a sprint could name any file of the person's for the next to read. */
async function importsOf(
  { top }: PrivateCheckout,
  home: string,
  path: string,
  since: string | undefined,
): Promise<string[]> {
  const folder = dirname(join(home, path));
  const imports = importsIn(textIn(top, path), folder);
  if (imports.length === 0 || since === undefined) return imports;
  const earlier = importsIn((await askGit(home, ["cat-file", "blob", `${since}:${path}`])) ?? "", folder);
  return imports.filter((file) => earlier.includes(file));
}

function textIn(top: string, path: string): string {
  const file = unlinkedPath(top, path);
  return file && isFile(file) ? readFileSync(file, "utf8") : "";
}
