import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { POLL_MS } from "./pause.ts";
import { type Sandbox, type Started, sandboxAt } from "./sandbox.ts";
import { endProcesses, MARK_VARIABLE, signal as send, withMark } from "./strays.ts";

const LONGEST_GRACE_MS = 3000;
const GRACE_SHARE = 0.04;
/** How long to wait for the pipes to close, which a daemon that left the group may hold open for good. */
const DRAIN_MS = 1000;

export interface ProcessRequest {
  /** A shell command, or a program and its arguments. */
  command: string | string[];
  cwd: string;
  env?: NodeJS.ProcessEnv | undefined;
  /** Without it there is no stdin. */
  input?: string | Buffer | Readable | undefined;
  limit: TimeLimit;
  /** The most that it gets between SIGTERM and SIGKILL. */
  graceMs?: number;
  signal?: AbortSignal | undefined;
  /** Lets a later run find this process and its descendants, if this one is killed. */
  mark?: string | undefined;
  /** Also end the descendants that left its process group. A check may keep a build daemon; an agent may not. */
  endsStrays?: boolean;
  /** Runs it in there. `cwd` and `env` still name paths as they are outside, and all of `env` is passed in. */
  sandbox?: Sandbox | undefined;
  /** Told once of each host that the sandbox refused it. */
  onRefused?: ((host: string) => void) | undefined;
  onOutput?: (chunk: Buffer, stream: "stdout" | "stderr") => void;
}

export type Ending =
  | { how: "exited"; code: number }
  | { how: "killed"; signal: string }
  | { how: "unstartable"; cause: string }
  | { how: "timeout" | "slept" | "interrupted" };

/** Runs a command in a process group of its own. When this resolves, nothing of that group is left. */
export async function runProcess(request: ProcessRequest): Promise<Ending> {
  const { limit, signal, graceMs = LONGEST_GRACE_MS } = request;
  if (signal?.aborted) return { how: "interrupted" };
  const sandbox = request.sandbox ?? sandboxAt(request.cwd);
  let started: Started;
  try {
    started = start(request, sandbox);
    await once(started.child, "spawn");
  } catch (error) {
    return { how: "unstartable", cause: error instanceof Error ? error.message : String(error) };
  }
  const { child } = started;
  const group = child.pid as number;
  const closed = once(child, "close");

  let cutOff: Ending | undefined;
  let lastResort: NodeJS.Timeout | undefined;
  const end = (how: "timeout" | "slept" | "interrupted"): void => {
    cutOff ??= { how };
    started.terminate();
    lastResort ??= setTimeout(() => send(-group, "SIGKILL"), Math.min(graceMs, limit.ms * GRACE_SHARE));
  };
  const interrupt = (): void => end("interrupted");
  const cancelLimit = watchTimeLimit(limit, end);
  signal?.addEventListener("abort", interrupt);
  if (signal?.aborted) interrupt();

  const [code, killedBy] = (await once(child, "exit")) as [number | null, string];
  cancelLimit();
  clearTimeout(lastResort);
  signal?.removeEventListener("abort", interrupt);
  if (cutOff) send(-group, "SIGKILL");
  const failure = await started.gone();
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const pipe of child.stdio) pipe?.destroy();
  if (!cutOff && code !== null && failure !== undefined) return { how: "unstartable", cause: failure };
  return cutOff ?? (code === null ? { how: "killed", signal: killedBy } : { how: "exited", code });
}

/** A git hook that called us has these. They would point every git that we start at its repository, or its index. */
const HOOK_VARIABLES =
  /^GIT_(DIR|(IMPLICIT_)?WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|QUARANTINE_PATH|(GRAFT|SHALLOW)_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|\w+_PATHSPECS)$/;

function startOutside({ command, cwd, input, mark, endsStrays }: ProcessRequest, env: NodeJS.ProcessEnv): Started {
  const [program = "", ...args] = typeof command === "string" ? [withMark(command, mark)] : command;
  const inherited = Object.entries(process.env).filter(([name]) => !HOOK_VARIABLES.test(name));
  const child = spawn(program, args, {
    cwd,
    shell: typeof command === "string",
    detached: process.platform !== "win32",
    stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    env: { ...Object.fromEntries(inherited), ...env },
  });
  const group = child.pid as number;
  return {
    child,
    terminate: () => send(-group, "SIGTERM"),
    gone: () => endProcesses({ group, mark: endsStrays ? mark : undefined }).then(() => undefined),
  };
}

function start(request: ProcessRequest, sandbox: Sandbox | undefined): Started {
  const { command, cwd, input, mark, onRefused, onOutput } = request;
  const env = { MISSION_AGENT: "1", ...(mark && { [MARK_VARIABLE]: mark }), ...request.env };
  const argv = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
  const started =
    sandbox?.start({ argv, cwd, env, hasInput: input !== undefined, onRefused }) ?? startOutside(request, env);
  const { child } = started;
  // A command is free not to read its input.
  const stdin = child.stdin?.on("error", () => undefined);
  if (stdin && input instanceof Readable) input.pipe(stdin).once("close", () => input.resume());
  else stdin?.end(input);
  child.stdout?.on("data", (chunk: Buffer) => onOutput?.(chunk, "stdout"));
  child.stderr?.on("data", (chunk: Buffer) => onOutput?.(chunk, "stderr"));
  return started;
}

export function hasSucceeded(ending: Ending): boolean {
  return ending.how === "exited" && ending.code === 0;
}

export function endingText(ending: Ending): string {
  switch (ending.how) {
    case "exited":
      return `exit ${ending.code}`;
    case "killed":
      return `killed by ${ending.signal}`;
    case "unstartable":
      return `could not start: ${ending.cause}`;
    default:
      return ending.how;
  }
}

/** A poll that comes this late means that the machine slept, or the process was suspended. */
const SLEEP_MS = 2000;
const SLEEP_SHARE_THAT_MATTERS = 0.1;

export interface TimeLimit {
  ms: number;
  /** `awake` leaves out the time that the machine slept. `wall` counts it, for a limit that others watch too. */
  clock: "awake" | "wall";
}

/** Calls `onReached` once: with `slept` if sleep took a real share of the time. Returns a function that cancels it. */
export function watchTimeLimit({ ms, clock }: TimeLimit, onReached: (why: "timeout" | "slept") => void): () => void {
  const began = Date.now();
  let lastPoll = began;
  let slept = 0;
  let timer: NodeJS.Timeout;
  const poll = (): void => {
    const now = Date.now();
    if (now - lastPoll > SLEEP_MS) slept += now - lastPoll;
    lastPoll = now;
    const left = ms - (now - began) + (clock === "awake" ? slept : 0);
    if (left > 0) timer = setTimeout(poll, Math.min(left, POLL_MS));
    else onReached(clock === "wall" && slept > ms * SLEEP_SHARE_THAT_MATTERS ? "slept" : "timeout");
  };
  timer = setTimeout(poll, 0);
  return () => clearTimeout(timer);
}
