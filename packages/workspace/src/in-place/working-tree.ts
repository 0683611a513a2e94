import { readdirSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { askGit, git, gitDirOf, nulSeparated, tryGit, unfinishedOperations } from "@mission-ledger/system/git";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import { isLog, isMissionRecord } from "../fingerprint.ts";
import { IgnoredFiles } from "./ignored-files.ts";

const STAND_IN = { name: "mission-ledger", email: "mission-ledger@localhost" };
/** A character for each byte, so that a name that is not UTF-8 reaches git as it left it. */
const RAW = "latin1";

/** A path from the top of the checkout. */
export interface GitPath {
  path: string;
  raw: string;
}

/** One row of `git status`. */
export interface Change extends GitPath {
  isStaged: boolean;
  isUnstaged: boolean;
  isUntracked: boolean;
  isIgnored: boolean;
}

/** What is uncommitted, apart from logs and nested repositories. */
export interface Pending {
  work: Change[];
  /** What was ignored once, and must stay out of every commit. */
  heldBack: Change[];
  /** What an agent staged of `.mission/`. */
  records: Change[];
}

/** Where HEAD is. A detached one has no branch, and before the first commit there is no head. */
export interface GitPosition {
  branch: string | undefined;
  head: string | undefined;
}

/** The person's git checkout, which a mission is in. */
export class WorkingTree {
  readonly top: string;
  readonly gitDir: string;
  readonly ignored: IgnoredFiles;
  readonly #root: string;
  #statusSeesAll: boolean | undefined;
  #identity: NodeJS.ProcessEnv | undefined;

  constructor(root: string, top: string, safe: LocalFolder) {
    this.#root = root;
    this.top = top;
    this.gitDir = gitDirOf(top);
    this.ignored = new IgnoredFiles(top, safe);
  }

  /** The path that git has for one under the mission's root. */
  pathOf(path: string): string {
    return relative(this.top, join(this.#root, path)).replaceAll(sep, "/");
  }

  async position(): Promise<GitPosition> {
    const parsed = await askGit(this.top, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]);
    const [head, name] = parsed?.split("\n") ?? [];
    // Before its first commit, a branch has a name and nothing to parse.
    const branch = name?.startsWith("refs/") ? name : await askGit(this.top, ["symbolic-ref", "--quiet", "HEAD"]);
    return { branch, head };
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (await askGit(this.top, ["merge-base", "--is-ancestor", older, newer])) !== undefined;
  }

  unfinished(): Promise<string[]> {
    return unfinishedOperations(this.top, this.gitDir);
  }

  /** A folder that is ignored as a whole is one row. Its path ends in a slash, as a nested repository's does. */
  async status(): Promise<Change[]> {
    const args = ["status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames"];
    const rows = await git(this.top, [...args, "--ignore-submodules=dirty"], { encoding: RAW });
    return nulSeparated(rows).map((row) => ({
      ...gitPath(row.slice(3)),
      isStaged: /^[^ ?!]/.test(row),
      isUnstaged: row[1] !== " ",
      isUntracked: row[0] === "?",
      isIgnored: row[0] === "!",
    }));
  }

  /** Whether every file is known to be as HEAD has it. That spares listing them all, in most sprints. */
  async isClean(status: Change[], { afresh }: { afresh: boolean }): Promise<boolean> {
    if (!status.every((change) => isOutsideGit(change) || isMissionRecord(change.path))) return false;
    // Status doesn't answer for a submodule, or for an assume-unchanged or skip-worktree file. That is slow to learn.
    if (afresh || this.#statusSeesAll === undefined) {
      const index = await git(this.top, ["ls-files", "-z", "-v", "--stage"], { encoding: RAW });
      this.#statusSeesAll = !/^[^H]|^H 160000|\0[^H]|\0H 160000/.test(index);
    }
    return this.#statusSeesAll;
  }

  async hasHooks(): Promise<boolean> {
    const [folder, configured] = await Promise.all([
      git(this.top, ["rev-parse", "--git-path", "hooks"]),
      askGit(this.top, ["config", "--get-regexp", "^hook\\."]),
    ]);
    const names = ifExists(() => readdirSync(resolve(this.top, folder))) ?? [];
    return configured !== undefined || names.some((name) => !name.endsWith(".sample"));
  }

  async pending(status?: Change[]): Promise<Pending> {
    const pending: Pending = { work: [], heldBack: [], records: [] };
    for (const change of status ?? (await this.status())) {
      const { path, isStaged, isUntracked } = change;
      if (isMissionRecord(path)) pending.records.push(...(isStaged ? [change] : []));
      else if (!isOutsideGit(change) && !path.endsWith("/"))
        pending[this.ignored.holdsBack(path, isUntracked) ? "heldBack" : "work"].push(change);
    }
    return pending;
  }

  /** The paths at which the index differs from a commit or a tree, by default HEAD. */
  async staged(since?: string): Promise<(GitPath & { isNew: boolean })[]> {
    const args = ["diff", "--cached", "--name-status", "--no-renames", "--ignore-submodules=none", "-z"];
    const rows = await git(this.top, [...args, ...(since ? [since] : []), "--"], { encoding: RAW });
    return Array.from(rows.matchAll(/(.)\0([^\0]+)\0/g), ([, how, raw = ""]) => ({
      ...gitPath(raw),
      isNew: how === "A",
    }));
  }

  /** Runs a git command on these paths and no others, however many they are. */
  async onPaths(args: string[], paths: GitPath[]): Promise<void> {
    const fromInput = ["--pathspec-from-file=-", "--pathspec-file-nul"];
    const input = paths.map(({ raw }) => raw).join("\0");
    if (input) await git(this.top, ["--literal-pathspecs", ...args, ...fromInput], { input, encoding: RAW });
  }

  /** Stages the work, and nothing of `.mission/`. Returns why not, if git can't. */
  async stage({ work, records }: Pick<Pending, "work" | "records">): Promise<string | undefined> {
    await this.onPaths(["reset", "--quiet"], records);
    const input = work.map(({ raw, isUnstaged }) => (isUnstaged ? `${raw}\0` : "")).join("");
    const args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    const result = input ? await tryGit(this.top, args, { input, encoding: RAW }) : undefined;
    return result?.ok === false ? result.error : undefined;
  }

  /** Empty, unless git knows of nobody to commit as. */
  async identity(): Promise<NodeJS.ProcessEnv> {
    const standIn = async (role: string): Promise<NodeJS.ProcessEnv> =>
      (await askGit(this.top, ["var", `GIT_${role}_IDENT`])) === undefined
        ? { [`GIT_${role}_NAME`]: STAND_IN.name, [`GIT_${role}_EMAIL`]: STAND_IN.email }
        : {};
    this.#identity ??= { ...(await standIn("AUTHOR")), ...(await standIn("COMMITTER")) };
    return this.#identity;
  }
}

/** Ignored, or an untracked log. */
export function isOutsideGit({ path, isIgnored, isUntracked }: Change): boolean {
  return !isMissionRecord(path) && (isIgnored || (isUntracked && isLog(path)));
}

export function pathsOf(changes: GitPath[]): string[] {
  return changes.map(({ path }) => path);
}

function gitPath(raw: string): GitPath {
  return { raw, path: Buffer.from(raw, RAW).toString() };
}
