import { existsSync, lstatSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Problem, problem } from "@mission-ledger/core/problem";
import { listed } from "@mission-ledger/core/words";
import { errorCode, ifExists } from "@mission-ledger/system/files";
import { type GitOptions, git, NO_HOOKS, nulSeparated, tryGit, unfinishedOperations } from "@mission-ledger/system/git";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import { POLL_MS } from "@mission-ledger/system/pause";
import { hasSucceeded, runProcess } from "@mission-ledger/system/process";
import { hasRoom } from "@mission-ledger/system/room";
import { branchName, type Repository, SIGNING_LIMIT_MS } from "./repository.ts";
import { changesBetween } from "./trees.ts";
import { undoFiles } from "./undo-files.ts";

// How the person's branch and files are moved, while they may be at work there. Work lands by a fast-forward, which
// gives way to any uncommitted change and to any git command of theirs. A note is written before git starts, so that
// after a kill the next run can remove git's locks and put back the files that it had begun to write. The mission's
// own files are committed through a separate index, so that nothing which the person has staged goes with them.

/** There from just before the branch is moved until git ends by itself. */
const UNDER_WAY = "fast-forward.json";
const OUTPUT = "fast-forward.log";
const MOST_COMMIT_TRIES = 12;
const LIMIT_MS = 10 * 60_000;
/** Git takes its locks as it starts. One that is much younger than that is somebody else's. */
const LOCKS_TAKEN_WITHIN_MS = 30_000;
/** What git says when it gives up before it has written any file. */
const NOT_BEGUN = /(?:ORIG_HEAD|index)\.lock|you have unmerged files/;

/** Why the person's checkout can't be written now. */
export interface Obstacle {
  reason: string;
  hint: string;
  /** Git is at work, which is worth a longer wait than an edit is. */
  isGitBusy?: boolean;
  files?: string[];
}

export function busyProblem({ reason, hint, files }: Obstacle): Problem & Pick<Obstacle, "files"> {
  return { ...problem("checkout-busy", reason, hint), files };
}

export async function obstacleAt(repository: Repository, branch: string): Promise<Obstacle | undefined> {
  const { top, gitDir } = repository;
  const [operation] = await unfinishedOperations(top, gitDir);
  const busy = operation ? `A \`git ${operation}\`` : existsSync(join(gitDir, "index.lock")) && "Another git command";
  if (busy) return { reason: `${busy} is in progress in the checkout.`, hint: "git status", isGitBusy: true };
  if ((await repository.currentBranch()) === branch) return undefined;
  const name = branchName(branch);
  return { reason: `The checkout is no longer on ${name}.`, hint: `git switch ${name}` };
}

/** Moves the branch, and the person's files with it, unless that would overwrite anything of theirs. */
export async function fastForward(
  repository: Repository,
  safe: LocalFolder,
  { branch, from, to, mark }: { branch: string; from: string; to: string; mark: string },
): Promise<Obstacle | undefined> {
  const deleted = await deletedByThePerson(repository, from, to);
  const obstacle = (await obstacleAt(repository, branch)) ?? (deleted.length > 0 ? inTheWay(deleted) : undefined);
  if (obstacle) return obstacle;
  const [underWay, output] = [safe.place(UNDER_WAY), safe.place(OUTPUT)];
  writeFileSync(underWay, JSON.stringify({ from, to }));
  const beganMs = lstatSync(underWay).mtimeMs;
  const settings = [...NO_HOOKS, "-c", "core.quotePath=false", "-c", `branch.${branchName(branch)}.mergeOptions=`];
  const carefully = ["--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures", "--quiet"];
  // With its output in a file, git outlives a runner that is killed. With a pipe it would die half-way.
  const script = 'log=$1 mark=$2; shift 2; git "$@" >"$log" 2>&1; s=$?; [ $s -gt 128 ] || rm -f "$mark"; exit $s';
  const ending = await runProcess({
    command: [
      "sh",
      "-c",
      script,
      "sh",
      output,
      underWay,
      ...settings,
      "-c",
      "maintenance.auto=false",
      "merge",
      ...carefully,
      to,
    ],
    cwd: repository.top,
    env: { LC_ALL: "C", GIT_REFLOG_ACTION: "mission" },
    limit: { ms: LIMIT_MS, clock: "awake" },
    mark,
  });
  if (hasSucceeded(ending)) return undefined;
  const said = safe.read(OUTPUT)?.trim() ?? "";
  const files = Array.from(said.matchAll(/^\t(.*)/gm), ([, path = ""]) => path);
  // A filter may print such lines too, as in a stack trace.
  if (files.length > 0 && /^Aborting$/m.test(said)) return inTheWay(files);
  // Asked now, since undoing makes room, and git doesn't say why it could not write a file.
  const isFull = !hasRoom(safe.path);
  undoLocks(repository, underWay);
  // It may have written some files before it failed, as when a filter breaks or the branch is locked.
  if (!NOT_BEGUN.test(said)) await undoFiles(repository, from, to, beganMs);
  rmSync(underWay, { force: true });
  if (isFull) throw Object.assign(new Error("No space left on device"), { code: "ENOSPC" });
  return {
    reason: `Git could not move the branch: ${said.split("\n", 1)[0]}`,
    hint: "git status",
    isGitBusy: said.includes(".lock"),
  };
}

interface Target {
  repository: Repository;
  settings: { identity: NodeJS.ProcessEnv; signs: boolean };
  branch: string;
}

/** Commits these files or their removal, and nothing else that is staged. It runs no hook. Returns why not, if it fails. */
export async function commitOwn(source: Target, files: string[], message: string): Promise<string | undefined> {
  for (let tries = 1; ; tries++) {
    const failure = await commitOnce(source, files, message);
    // A git command of the person's held a lock, or moved the branch.
    if (tries === MOST_COMMIT_TRIES || !/\.lock\b|\block\b/.test(failure ?? "")) return failure;
    await sleep(POLL_MS);
  }
}

async function commitOnce(
  { repository, settings, branch }: Target,
  files: string[],
  message: string,
): Promise<string | undefined> {
  const { top, prefix, runFolder: safe } = repository;
  const paths = files.map((file) => prefix + file);
  if ((await tryGit(top, ["check-ignore", "--", paths[0] ?? ""])).ok) return "git ignores it";
  const [index, underWay] = [safe.place(`index-${process.pid}`), safe.place(UNDER_WAY)];
  const aside = (args: string[], options?: GitOptions): Promise<string> =>
    git(top, ["-c", "core.splitIndex=false", ...args], {
      ...options,
      env: { ...settings.identity, GIT_INDEX_FILE: index },
    });
  try {
    const tip = await repository.commitAt(branch);
    const modes = paths.map((path) => ifExists(() => lstatSync(join(top, path)))?.mode);
    const present = paths.filter((_, at) => modes[at] !== undefined);
    const hashed = (await repository.git(["hash-object", "-w", "--", ...present])).split("\n");
    const blobs = paths.map((path) => hashed[present.indexOf(path)]);
    const names = paths.map((path) => `${branch}:${path}`);
    const committed = await repository.git(["cat-file", "--batch-check=%(objectname)"], `${names.join("\n")}\n`);
    if (committed === blobs.map((blob, at) => blob ?? `${names[at]} missing`).join("\n")) return undefined;
    const rows = blobs.map((blob, at) => {
      const mode = (modes[at] ?? 0) & 0o100 ? "100755" : "100644";
      return `${blob ? `${mode} ${blob}` : `0 ${(tip ?? hashed[0] ?? "").replace(/./g, "0")}`}\t${paths[at]}\0`;
    });
    const [update, input] = [["update-index", "-z", "--index-info"], rows.join("")];
    await aside(["read-tree", tip ?? "--empty"]);
    await aside(update, { input });
    const how = [settings.signs ? "--gpg-sign" : "--no-gpg-sign", ...(tip ? ["-p", tip] : []), "-m", message];
    const commit = await aside(["commit-tree", ...how, await aside(["write-tree"])], { limitMs: SIGNING_LIMIT_MS });
    if ((await repository.currentBranch()) !== branch) return "the checkout has left its branch";
    writeFileSync(underWay, JSON.stringify({ from: commit, to: commit }));
    // The person's index first. Left behind the branch, it would have their next commit take this one back.
    await repository.git(update, input);
    await repository.git(["update-ref", "-m", message, branch, commit, tip ?? ""]);
    await tryGit(top, ["update-index", "--", ...present]);
    return undefined;
  } catch (error) {
    if (errorCode(error) !== "EGIT") throw error;
    return (error as Error).message;
  } finally {
    for (const path of [index, underWay]) rmSync(path, { force: true });
  }
}

function inTheWay(files: string[]): Obstacle {
  return { reason: `Uncommitted changes are in the way: ${listed(files)}.`, hint: "git status", files };
}

/** Git would bring such a file back without a word. */
async function deletedByThePerson(repository: Repository, from: string, to: string): Promise<string[]> {
  const changed = (await changesBetween(repository, from, to)).filter(({ status }) => /[MT]/.test(status));
  const gone = changed.map(({ path }) => path).filter((path) => !ifExists(() => lstatSync(join(repository.top, path))));
  if (gone.length === 0) return [];
  // This leaves out what a sparse checkout never had.
  const deleted = new Set(nulSeparated(await repository.git(["ls-files", "-z", "--deleted"])));
  return gone.filter((path) => deleted.has(path));
}

/** Takes back what a git that was killed in the middle of a fast-forward had done, so that it can be done again. */
export async function undoBrokenFastForward(repository: Repository, safe: LocalFolder): Promise<void> {
  const underWay = join(safe.path, UNDER_WAY);
  const [beganMs, record] = [ifExists(() => lstatSync(underWay))?.mtimeMs, safe.read(UNDER_WAY)];
  if (record && beganMs !== undefined) {
    const { from, to } = JSON.parse(record) as { from: string; to: string };
    undoLocks(repository, underWay);
    await undoFiles(repository, from, to, beganMs);
  }
  rmSync(underWay, { force: true });
}

function undoLocks({ gitDir, commonDir }: Repository, underWay: string): void {
  const began = ifExists(() => lstatSync(underWay))?.mtimeMs;
  const head = /^ref: (.*)/.exec(ifExists(() => readFileSync(join(gitDir, "HEAD"), "utf8")) ?? "")?.[1];
  const locks = ["index", "HEAD", "ORIG_HEAD"].map((name) => join(gitDir, `${name}.lock`));
  for (const lock of began === undefined ? [] : [...locks, join(commonDir, `${head}.lock`)]) {
    const age = (ifExists(() => lstatSync(lock))?.mtimeMs ?? 0) - (began ?? 0);
    if (age >= 0 && age < LOCKS_TAKEN_WITHIN_MS) rmSync(lock, { force: true });
  }
}
