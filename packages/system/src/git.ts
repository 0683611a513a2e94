import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { errorCode, nearest } from "./files.ts";

interface GitOptions {
  input?: string;
  env?: NodeJS.ProcessEnv;
  /** Of the input and the output. */
  encoding?: BufferEncoding | undefined;
}

export interface GitResult {
  ok: boolean;
  out: string;
  error: string;
}

/** In a process group of its own, git finishes its step through a Ctrl-C and leaves no lock behind. */
const OWN_GROUP = { detached: process.platform !== "win32" };

export function tryGit(cwd: string, args: string[], { input, env, encoding = "utf8" }: GitOptions = {}): GitResult {
  const { status, stdout, stderr, error } = spawnSync("git", args, {
    ...OWN_GROUP,
    cwd,
    input,
    env: { ...process.env, MISSION_AGENT: "1", ...env },
    encoding,
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const failure = errorCode(error) === "ENOENT" ? "git is not installed" : stderr || error?.message;
  return { ok: status === 0, out: stdout ?? "", error: failure?.trim() ?? "" };
}

/** What git printed, without the last newline. A failure is an I/O error. */
export function git(cwd: string, args: string[], options?: GitOptions): string {
  const { ok, out, error } = tryGit(cwd, args, options);
  if (!ok) throw Object.assign(new Error(`git ${args[0]} failed: ${error}`), { code: "EGIT" });
  return out.replace(/\n$/, "");
}

/** The answer to a question that may have none, such as HEAD before the first commit. */
export function askGit(cwd: string, args: string[]): string | undefined {
  const { ok, out } = tryGit(cwd, args);
  return ok ? out.replace(/\n$/, "") : undefined;
}

export function headOf(cwd: string): string | undefined {
  return askGit(cwd, ["rev-parse", "--quiet", "--verify", "HEAD"]);
}

export function nulSeparated(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** The top of the checkout that a folder is part of. A folder that git ignores is part of none. */
export function checkoutOf(folder: string): string | undefined {
  const top = gitTop(folder);
  if (top === folder) return top;
  return top === undefined || tryGit(folder, ["check-ignore", "--quiet", "."]).ok ? undefined : top;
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
