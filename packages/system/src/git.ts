import { AsyncLocalStorage } from "node:async_hooks";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { ifExists, nearest } from "./files.ts";
import { inertEnvironment } from "./inert-git.ts";
import { withGrace } from "./pause.ts";
import type { Sandbox } from "./sandbox.ts";

const TIME_LIMIT_MS = 10 * 60_000;
/** Once a run is told to stop, its git calls share the first of these. Each later one has the second. */
const STOPPING_MS = { shared: 4000, each: 1000 };
/** Git needs only a moment to remove its locks. */
const GRACE_MS = 500;

/** What the commands that we run can set off. From git 2.54, hooks can be in the config as well as in a folder. */
const HOOK_EVENTS = [
  ...["pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-rewrite"],
  ...["post-checkout", "post-merge", "post-index-change", "reference-transaction", "pre-auto-gc"],
];
export const NO_HOOKS = [
  "core.hooksPath=/dev/null",
  ...HOOK_EVENTS.map((event) => `hook.${event}.enabled=false`),
].flatMap((setting) => ["-c", setting]);

export interface GitOptions {
  /** Leaves the person's hooks, and their settings for hooks, in force. Otherwise none runs. */
  hooks?: boolean | undefined;
  /** Git runs no command that the repository's settings name. */
  inert?: boolean | undefined;
  input?: string | import("node:stream").Readable | undefined;
  env?: NodeJS.ProcessEnv | undefined;
  /** Of the input and the output. */
  encoding?: BufferEncoding | undefined;
  limitMs?: number | undefined;
  /** Takes what git prints in place of `out`, where that may be more than a string can hold. */
  onOutput?: ((chunk: Buffer) => void) | undefined;
  /** Lets a later run end this git and its hooks, if this process is killed. */
  mark?: string | undefined;
  /** In a private checkout, git otherwise gets a sandbox with no network. */
  sandbox?: Sandbox | undefined;
  onRefused?: ((host: string) => void) | undefined;
}

export interface GitResult {
  ok: boolean;
  out: string;
  error: string;
  /** It was ended, at its time limit or because the run is stopping. */
  wasCutOff?: boolean;
}

const timeIsUp = new AsyncLocalStorage<AbortSignal>();

/** Inside `work`, git calls outlast `signal` by a few seconds only: long enough to close a sprint, and never to hang. */
export function withGitStoppedBy<Value>(signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
  return withGrace(signal, STOPPING_MS.shared, (late) => timeIsUp.run(late, work));
}

/** Whether the run has been told to stop, and its git calls have had their few seconds. */
export function isGitStopping(): boolean {
  return timeIsUp.getStore()?.aborted === true;
}

/** By folder, since a nested repository has settings of its own. Undefined until `makeGitInert`. */
let inertByFolder: Map<string, Promise<NodeJS.ProcessEnv>> | undefined;

/** Makes `inert` the default for the rest of this process. It is for one that reads a repository which may be anybody's. */
export function makeGitInert(): void {
  inertByFolder = new Map();
}

function inertVariables(cwd: string): Promise<NodeJS.ProcessEnv> {
  const filters = ["config", "-z", "--name-only", "--get-regexp", String.raw`^filter\.`];
  const variables =
    inertByFolder?.get(cwd) ??
    askGit(cwd, filters, { inert: false }).then((names) => inertEnvironment(gitTop(cwd), nulSeparated(names ?? "")));
  inertByFolder?.set(cwd, variables);
  return variables;
}

export async function tryGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const { input, env, mark, encoding = "utf8", limitMs = TIME_LIMIT_MS, inert = inertByFolder !== undefined } = options;
  // Not at the top: `tick` and the hooks use this file without running git, and `child_process` is slow to load.
  const { endingText, hasSucceeded, runProcess } = await import("./process.ts");
  const late = timeIsUp.getStore();
  const output: Record<"stdout" | "stderr", Buffer[]> = { stdout: [], stderr: [] };
  const ending = await runProcess({
    command: ["git", ...(options.hooks ? [] : NO_HOOKS), ...args],
    cwd,
    env: { GIT_TERMINAL_PROMPT: "0", ...(inert && (await inertVariables(cwd))), ...env },
    input: typeof input === "string" ? Buffer.from(input, encoding) : input,
    limit: { ms: late?.aborted ? STOPPING_MS.each : limitMs, clock: "awake" },
    graceMs: GRACE_MS,
    signal: late?.aborted ? undefined : late,
    mark,
    sandbox: options.sandbox,
    onRefused: options.onRefused,
    onOutput: (chunk, stream) =>
      stream === "stdout" && options.onOutput ? options.onOutput(chunk) : output[stream].push(chunk),
  });
  const said = Buffer.concat(output.stderr).toString().trim();
  const wasCutOff = ending.how === "timeout" || ending.how === "interrupted";
  const isMissing = ending.how === "unstartable" && said === "" && existsSync(cwd);
  const how = isMissing ? "git is not installed" : ending.how === "exited" ? "" : `(${endingText(ending)})`;
  const out = Buffer.concat(output.stdout).toString(encoding);
  return { ok: hasSucceeded(ending), out, error: `${said} ${how}`.trim(), wasCutOff };
}

/** What git printed, without the last newline. A failure is an I/O error. */
export async function git(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  const { ok, out, error } = await tryGit(cwd, args, options);
  if (!ok) throw gitError(args, error);
  return out.replace(/\n$/, "");
}

/** The answer to a question that may have none, such as HEAD before the first commit. To be cut off is no answer. */
export async function askGit(cwd: string, args: string[], options?: GitOptions): Promise<string | undefined> {
  const { ok, out, error, wasCutOff } = await tryGit(cwd, args, options);
  if (wasCutOff) throw gitError(args, error);
  return ok ? out.replace(/\n$/, "") : undefined;
}

export function gitError(args: string[], error: string): Error {
  const command = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-"));
  return Object.assign(new Error(`git ${command} failed: ${error}`), { code: "EGIT" });
}

export function headOf(cwd: string): Promise<string | undefined> {
  return askGit(cwd, ["rev-parse", "--quiet", "--verify", "HEAD"]);
}

/** The top of the checkout that a folder is part of. A folder that git ignores is part of none. */
export async function checkoutOf(folder: string): Promise<string | undefined> {
  const top = gitTop(folder);
  if (top === folder) return top;
  return top === undefined || (await tryGit(folder, ["check-ignore", "--quiet", "."])).ok ? undefined : top;
}

/** How git marks an operation that waits to be continued: by a file in its folder, or by a ref. */
const OPERATIONS: [name: string, marker: string][] = [
  ["rebase", "rebase-merge"],
  ["am", "rebase-apply/applying"],
  ["rebase", "rebase-apply"],
  ["merge", "MERGE_HEAD"],
  ["cherry-pick", "CHERRY_PICK_HEAD"],
  ["revert", "REVERT_HEAD"],
  ["cherry-pick", "sequencer"],
  ["bisect", "BISECT_LOG"],
];

/** The names of the git commands that wait to be continued, such as `rebase`. */
export async function unfinishedOperations(top: string, gitDir: string): Promise<string[]> {
  const refs = ["CHERRY_PICK_HEAD", "REVERT_HEAD"];
  // Under reftable, these two are in no file.
  const answers = existsSync(join(gitDir, "reftable"))
    ? await git(top, ["cat-file", "--batch-check=%(rest)"], { input: refs.map((ref) => `${ref} ${ref}\n`).join("") })
    : "";
  const isThere = (marker: string): boolean => existsSync(join(gitDir, marker)) || answers.split("\n").includes(marker);
  return [...new Set(OPERATIONS.filter(([, marker]) => isThere(marker)).map(([name]) => name))];
}

/** A checkout's own git folder. In a linked worktree or a submodule, `.git` is a file that names it. */
export function gitDirOf(top: string): string {
  const path = join(top, ".git");
  return statSync(path).isFile() ? resolve(top, readFileSync(path, "utf8").replace("gitdir:", "").trim()) : path;
}

/** What linked worktrees share: objects, refs and hooks. */
export function commonDirOf(top: string): string {
  const gitDir = gitDirOf(top);
  return resolve(gitDir, ifExists(() => readFileSync(join(gitDir, "commondir"), "utf8").trim()) ?? ".");
}

/** Options that give git a list of paths on stdin. */
export function pathsIn(paths: string[]): GitOptions {
  return { input: `${paths.join("\0")}\0`, encoding: "latin1" };
}

/** The arguments that put the paths on stdin back as a commit has them. */
export function restoreFrom(commit: string, ...places: ("--staged" | "--worktree")[]): string[] {
  return [
    "--literal-pathspecs",
    "restore",
    `--source=${commit}`,
    ...places,
    "--pathspec-from-file=-",
    "--pathspec-file-nul",
  ];
}

export function nulSeparated(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** As for git, an empty `.git` is no repository. In a linked worktree or a submodule, `.git` is a file. */
export function isGitTop(folder: string): boolean {
  const path = join(folder, ".git");
  return (
    existsSync(path) && (existsSync(join(path, "HEAD")) || statSync(path, { throwIfNoEntry: false })?.isFile() === true)
  );
}

export function gitTop(start: string): string | undefined {
  return nearest(start, isGitTop);
}

/** Where a mission's runs keep their records, in git's own folder. Undefined outside git. */
export function runFolderOf(root: string): string | undefined {
  const top = gitTop(root);
  return top && join(gitDirOf(top), "mission-ledger", `run-${encodeURIComponent(relative(top, root))}`);
}
