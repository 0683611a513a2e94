import { join, relative, resolve, sep } from "node:path";
import { askGitSync, checkoutOfSync, gitSync, nulSeparated, tryGitSync } from "@mission-ledger/system/git";
import { Tail } from "@mission-ledger/system/output";
import { endingText, hasSucceeded, runProcess } from "@mission-ledger/system/process";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { isLog, isMissionRecord } from "./left-out.ts";
import { statusSeesEverything } from "./overlooked.ts";
import { Spared } from "./spared.ts";
import { unfinishedOperations } from "./unfinished.ts";

const HOOK_LIMIT_MS = 10 * 60 * 1000;
const HOOK_OUTPUT_BYTES = 8192;
const NO_HOOKS = ["-c", "core.hooksPath=/dev/null"];
const STAND_IN = { name: "mission-ledger", email: "mission-ledger@localhost" };

/** One row of `git status`, with its path from the top of the checkout. */
interface Change {
  path: string;
  isStaged: boolean;
  isUnstaged: boolean;
  isUntracked: boolean;
}

/** What is uncommitted in a checkout. */
export interface Uncommitted {
  /** Changes that are somebody's work. */
  work: Change[];
  /** What an agent staged of `.mission/`. */
  stagedRecords: string[];
  /** What is spared although git doesn't ignore it. */
  leftOut: string[];
}

/** Where HEAD is. A detached one has no branch, and before the first commit there is no head. */
export interface GitPosition {
  branch: string | undefined;
  head: string | undefined;
}

/** What one look at every file tells. */
export interface Survey {
  /** What git ignores, and the untracked logs. A folder's path ends in a slash. */
  outsideGit: string[];
  /** Whether every other file is known to be as committed, `.mission/` aside. */
  isClean: boolean;
}

/** The git checkout that a mission is in. */
export class Checkout {
  readonly top: string;
  readonly gitDir: string;
  readonly spared: Spared;
  readonly #root: string;
  #statusSeesEverything: boolean | undefined;
  #identity: NodeJS.ProcessEnv | undefined;

  private constructor(root: string, top: string) {
    this.#root = root;
    this.top = top;
    this.spared = new Spared(top);
    this.gitDir = resolve(top, gitSync(top, ["rev-parse", "--git-dir"]));
  }

  static of(root: string): Checkout | undefined {
    const top = checkoutOfSync(root);
    return top === undefined ? undefined : new Checkout(root, top);
  }

  /** The path that git has for one under the mission's root. */
  pathOf(path: string): string {
    return relative(this.top, join(this.#root, path)).replaceAll(sep, "/");
  }

  position(): GitPosition {
    const parsed = askGitSync(this.top, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]);
    const [head, name] = parsed?.split("\n") ?? [];
    // Before its first commit, a branch has a name and nothing to parse.
    const branch = name?.startsWith("refs/") ? name : askGitSync(this.top, ["symbolic-ref", "--quiet", "HEAD"]);
    return { branch, head };
  }

  isAncestor(older: string, newer: string): boolean {
    return tryGitSync(this.top, ["merge-base", "--is-ancestor", older, newer]).ok;
  }

  uncommitted(): Uncommitted {
    const changes = this.#status().map(
      (row): Change => ({
        path: row.slice(3),
        isStaged: /^[^ ?]/.test(row),
        isUnstaged: row[1] !== " ",
        isUntracked: row[0] === "?",
      }),
    );
    // A path that ends in a slash is another repository, nested in this one.
    const committable = changes.filter(
      ({ path, isUntracked }) => !isMissionRecord(path) && !(isUntracked && (isLog(path) || path.endsWith("/"))),
    );
    const isLeftOut = ({ path, isUntracked }: Change): boolean => isUntracked && this.spared.has(path);
    const leftOut = new Set(committable.filter(isLeftOut));
    return {
      work: committable.filter((change) => !leftOut.has(change)),
      leftOut: Array.from(leftOut, ({ path }) => path),
      stagedRecords: changes.filter(({ path, isStaged }) => isStaged && isMissionRecord(path)).map(({ path }) => path),
    };
  }

  /** Ignored or not. A folder that is ignored as a whole is one path, which ends in a slash. */
  untracked(): string[] {
    return this.#status("--ignored=matching").flatMap((row) => (/^[?!]/.test(row) ? [row.slice(3)] : []));
  }

  /** Whether git is told to overlook any file is slow to learn, so it is remembered unless `afresh` is set. */
  survey({ afresh }: { afresh?: boolean } = {}): Survey {
    const rows = this.#status("--ignored=matching");
    if (afresh) this.#statusSeesEverything = undefined;
    this.#statusSeesEverything ??= statusSeesEverything(this.top);
    const isOutside = (row: string): boolean => row.startsWith("!") || (row.startsWith("?") && isLog(row.slice(3)));
    return {
      outsideGit: rows.filter(isOutside).map((row) => row.slice(3)),
      isClean: this.#statusSeesEverything && rows.every((row) => isOutside(row) || isMissionRecord(row.slice(3))),
    };
  }

  /** The paths at which the index differs from a commit, by default HEAD. */
  staged(since?: string, { flags = [], encoding }: { flags?: string[]; encoding?: BufferEncoding } = {}): string[] {
    const args = ["diff", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none", "-z"];
    return nulSeparated(gitSync(this.top, [...args, ...flags, ...(since ? [since] : []), "--"], { encoding }));
  }

  /** Takes back an agent's own `git add` of spared paths. */
  untrackSpared(since: string | undefined): void {
    this.updateIndex(
      ["--force-remove"],
      this.staged(since, { flags: ["--diff-filter=A"] }).filter(
        (path) => this.spared.has(path) && !isMissionRecord(path),
      ),
    );
  }

  #status(...flags: string[]): string[] {
    const args = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
    return nulSeparated(gitSync(this.top, [...args, ...flags]));
  }

  /** Stages all work, and nothing of `.mission/`. Returns what it found. */
  stageWork(): Uncommitted {
    const found = this.uncommitted();
    const { work, stagedRecords } = found;
    if (stagedRecords.length > 0)
      gitSync(this.top, ["--literal-pathspecs", "reset", "--quiet", "--", ...stagedRecords]);
    this.updateIndex(
      ["--add", "--remove", "--replace"],
      work.filter(({ isUnstaged }) => isUnstaged).map(({ path }) => path),
    );
    return found;
  }

  updateIndex(flags: string[], paths: string[]): void {
    if (paths.length > 0)
      gitSync(this.top, ["update-index", ...flags, "-z", "--stdin"], { input: `${paths.join("\0")}\0` });
  }

  /** Commits what is staged, through the project's hooks. Returns why not, if git or a hook refuses. */
  async commitStaged(message: string, mark: string): Promise<string | undefined> {
    const output = new Tail(HOOK_OUTPUT_BYTES);
    const ending = await runProcess({
      command: ["git", "commit", "--quiet", "--message", message],
      cwd: this.top,
      env: this.identity(),
      limit: { ms: HOOK_LIMIT_MS, clock: "awake" },
      mark,
      onOutput: (chunk) => output.add(chunk),
    });
    if (hasSucceeded(ending) || tryGitSync(this.top, ["diff", "--cached", "--quiet"]).ok) return undefined;
    return maskSecrets(output.bytes().toString()).trim() || endingText(ending);
  }

  /** Commits the product's own files, whatever else is staged. Hooks are for code, and must not cost the record. */
  commitOwn(paths: string[], message: string): string | undefined {
    const inGit = paths.map((path) => this.pathOf(path));
    const added = tryGitSync(this.top, ["--literal-pathspecs", "add", "--", ...inGit]);
    if (!added.ok) return added.error;
    const staged = this.staged();
    if (!staged.some((path) => inGit.includes(path))) return undefined;
    // Naming the paths takes git twice as long. Without them it would also conclude a merge that is in progress.
    const isAlone = staged.every((path) => inGit.includes(path)) && unfinishedOperations(this.gitDir).length === 0;
    const only = isAlone ? [] : ["--only", "--", ...inGit];
    const args = ["--literal-pathspecs", ...NO_HOOKS, "commit", "--quiet", "--message", message, ...only];
    const committed = tryGitSync(this.top, args, { env: this.identity() });
    return committed.ok ? undefined : committed.error;
  }

  /** Empty, unless git knows of nobody to commit as. */
  identity(): NodeJS.ProcessEnv {
    const standIn = (role: string): NodeJS.ProcessEnv =>
      tryGitSync(this.top, ["var", `GIT_${role}_IDENT`]).ok
        ? {}
        : { [`GIT_${role}_NAME`]: STAND_IN.name, [`GIT_${role}_EMAIL`]: STAND_IN.email };
    this.#identity ??= { ...standIn("AUTHOR"), ...standIn("COMMITTER") };
    return this.#identity;
  }
}
