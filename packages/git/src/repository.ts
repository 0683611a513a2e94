import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { ifExists, isFile } from "@mission-ledger/system/files";
import { askGit, commonDirOf, git, gitDirOf, nulSeparated, runFolderOf, tryGit } from "@mission-ledger/system/git";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { isInside } from "@mission-ledger/system/paths";
import { linksOnTheWay } from "@mission-ledger/system/untrusted";
import { readBranchHome } from "./branch-home.ts";
import { accessFrom } from "./committed-files.ts";

/** Long enough to touch a hardware key, and no help to a prompt that nobody will answer. */
export const SIGNING_LIMIT_MS = 30_000;
const RUN_BRANCH = "branch";
/** Stands for the branch where none is checked out, as on most CI machines. */
export const DETACHED = "HEAD";

/** For commits whose author nobody reads, and for a machine where git knows of no person. */
export const OWN_IDENTITY: NodeJS.ProcessEnv = {
  GIT_AUTHOR_NAME: "mission-ledger",
  GIT_AUTHOR_EMAIL: "mission-ledger@localhost",
  GIT_COMMITTER_NAME: "mission-ledger",
  GIT_COMMITTER_EMAIL: "mission-ledger@localhost",
};

/** The folder that holds every mission's private checkouts. */
export function cacheFolder(): string {
  const { XDG_CACHE_HOME: named = "" } = process.env;
  const usual = join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
  return join(isAbsolute(named) ? named : usual, "mission-ledger", "checkouts");
}

export function branchName(branch: string): string {
  return branch.replace(/^refs\/heads\//, "");
}

export async function deleteRefs(gitDir: string, under: string): Promise<void> {
  const there = `--git-dir=${gitDir}`;
  const deletions = await askGit(gitDir, [there, "for-each-ref", "--format=delete %(refname)", under]);
  if (deletions) await tryGit(gitDir, [there, "update-ref", "--stdin"], { input: `${deletions}\n` });
}

/** The person's repository, as a mission sees it. Only `land.ts` and the ledger's commits change its files or branches. */
export class Repository {
  /** The mission's home. */
  readonly root: string;
  readonly top: string;
  /** From the top to the home: empty, or ending in a slash. */
  readonly prefix: string;
  readonly gitDir: string;
  /** What linked worktrees share: objects, refs and hooks. */
  readonly commonDir: string;
  /** The top of the person's own checkout, with their ignored files. It differs from `top` in a linked worktree. */
  readonly main: string;

  constructor(root: string) {
    this.root = realpathSync(root);
    ({ top: this.top, prefix: this.prefix } = accessFrom(this.root));
    this.gitDir = gitDirOf(this.top);
    this.commonDir = commonDirOf(this.top);
    const made = readBranchHome(this.gitDir);
    const isLinked = this.commonDir !== this.gitDir && basename(this.commonDir) === ".git";
    this.main =
      (made && ifExists(() => realpathSync(made.from))) ||
      (isLinked ? realpathSync(dirname(this.commonDir)) : this.top);
  }

  /** Where this mission's checkouts are. */
  get cache(): string {
    return join(cacheFolder(), `${basename(this.root)}-${hash("sha256", this.root).slice(0, 12)}`);
  }

  /** Worktrees share refs, so the name tells them apart. It survives a move of the whole repository. */
  get refs(): string {
    const place = `${relative(this.commonDir, this.gitDir)}:${this.prefix}`;
    return `refs/mission/${hash("sha256", place).slice(0, 12)}`;
  }

  /** What the mission's runs must not lose, in git's own folder. */
  get runFolder(): LocalFolder {
    return new LocalFolder(runFolderOf(this.root) ?? this.root);
  }

  /** The branch of a run that has something left to write there. */
  get runBranch(): string | undefined {
    return this.runFolder.read(RUN_BRANCH) || undefined;
  }

  set runBranch(branch: string | undefined) {
    if (branch === undefined) rmSync(join(this.runFolder.path, RUN_BRANCH), { force: true });
    else this.runFolder.replace(RUN_BRANCH, branch);
  }

  /** The branch that a run is on or left its work on, even if the person has gone to another. */
  async missionBranch(): Promise<string> {
    const [left, current] = [this.runBranch, await this.currentBranch()];
    // A branch that has been renamed or deleted leaves its work to the one that is checked out.
    return left !== undefined && left !== current && (await this.commitAt(left)) ? left : current;
  }

  async isOffBranch(): Promise<boolean> {
    return (await this.missionBranch()) !== (await this.currentBranch());
  }

  git(args: string[], input?: string): Promise<string> {
    return git(this.top, args, { input });
  }

  /** The full name of the branch that is checked out. */
  async currentBranch(): Promise<string> {
    const head = readFileSync(join(this.gitDir, "HEAD"), "utf8");
    const named = /^ref: (.*)/.exec(head)?.[1] ?? DETACHED;
    // With reftable, the file is only a stub.
    if (named !== "refs/heads/.invalid") return named;
    return (await askGit(this.top, ["symbolic-ref", "--quiet", "HEAD"])) ?? DETACHED;
  }

  async commitAt(name: string): Promise<string | undefined> {
    return this.#looseBranch(name) ?? askGit(this.top, ["rev-parse", "--quiet", "--verify", `${name}^{commit}`]);
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    if (older === this.#looseBranch(newer)) return true;
    return (await tryGit(this.top, ["merge-base", "--is-ancestor", older, newer])).ok;
  }

  /** A run looks at its branch at every step, and one that has moved lately is a file. */
  #looseBranch(name: string): string | undefined {
    const file = join(this.commonDir, name);
    const text = name.startsWith("refs/heads/") && isFile(file) ? ifExists(() => readFileSync(file, "utf8")) : "";
    return /^[0-9a-f]{40,}(?=\n$)/.exec(text ?? "")?.[0];
  }

  /** What `git status` lists, from the top. */
  async uncommitted(): Promise<string[]> {
    const how = ["--porcelain", "-z", "--no-renames", "--untracked-files=all"];
    const rows = nulSeparated(await this.git(["--no-optional-locks", "status", ...how]));
    return rows.map((row) => row.slice(3).replace(/\/$/, ""));
  }

  /** Whether a path leads through a link that git tracks. An agent's commit may have put it there, to reach any file. */
  passesCommittedLink(path: string): boolean {
    const isTracked = (link: string, cwd: string): boolean =>
      spawnSync("git", ["--literal-pathspecs", "ls-files", "--error-unmatch", "--", link], { cwd }).status === 0;
    const holderOf = (link: string): string | undefined => [this.top, this.main].find((top) => isInside(top, link));
    return linksOnTheWay(path).some((link) => {
      const holder = holderOf(link);
      return holder !== undefined && !isInside(this.commonDir, link) && isTracked(link, holder);
    });
  }

  /** Keeps a commit from `git gc`. */
  async hold(name: string, commit: string): Promise<void> {
    await this.git(["update-ref", `${this.refs}/${name}`, commit]);
  }

  /** Deletes one of the mission's refs, those in a folder that ends in a slash, or all. A ref that stays does no harm. */
  async release(name = ""): Promise<void> {
    const ref = `${this.refs}/${name}`;
    await (ref.endsWith("/") ? deleteRefs(this.commonDir, ref) : tryGit(this.top, ["update-ref", "-d", ref]));
  }

  /** A git that was killed with its run may have left one of the mission's refs locked. */
  unlockRefs(): void {
    const folder = join(this.commonDir, this.refs);
    for (const name of ifExists(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? [])
      if (name.endsWith(".lock")) rmSync(join(folder, name), { force: true });
  }

  /** A partial clone fetches blobs when it needs them, and a checkout with no remote can't. */
  async fetchBlobs(commit: string, remote: string): Promise<void> {
    const objects = await this.git(["rev-list", "--objects", "--no-walk", "--missing=print", commit]);
    const missing = objects.split("\n").flatMap((row) => (row.startsWith("?") ? [row.slice(1)] : []));
    if (missing.length === 0) return;
    const only = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--filter=blob:none", "--stdin"];
    await this.git(["-c", "fetch.negotiationAlgorithm=noop", "fetch", remote, ...only], `${missing.join("\n")}\n`);
  }

  /** The person's own copy of a submodule, if they have checked it out. */
  submodule(path: string): Repository | undefined {
    const found = [this.top, this.main].map((top) => join(top, path)).find((top) => existsSync(join(top, ".git")));
    return found === undefined ? undefined : new Repository(found);
  }
}
