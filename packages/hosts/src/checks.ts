import { plain } from "@mission-ledger/core/plain";
import type { FailingCheck } from "@mission-ledger/session/gates";
import type { Evidence } from "@mission-ledger/session/stop";
import { Tail } from "@mission-ledger/system/output";
import { type Ending, endingText, hasSucceeded, runProcess } from "@mission-ledger/system/process";
import { learnSecretsInCommand, maskSecrets } from "@mission-ledger/system/secrets";
import { isObject, type JsonObject } from "./settings.ts";

/** For all of a goal's checks together. */
export const CHECKS_LIMIT_MS = 300_000;
export const JUDGE_LIMIT_MS = 120_000;
const KEPT_BYTES = 64 * 1024;
const LAST_LINES = 20;
const LAST_CHARACTERS = 1500;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface Ran {
  ending: Ending;
  stdout: string;
  /** Of both streams. */
  lastLines: string;
}

/** A signal ends the command too, which has a process group of its own and would outlive this process. */
export async function runCommand(command: string, cwd: string, ms: number, input?: string): Promise<Ran> {
  learnSecretsInCommand(command);
  const kept = { stdout: new Tail(KEPT_BYTES), both: new Tail(KEPT_BYTES) };
  const onOutput = (chunk: Buffer, stream: "stdout" | "stderr"): void => {
    kept.both.add(chunk);
    if (stream === "stdout") kept.stdout.add(chunk);
  };
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  for (const name of SIGNALS) process.on(name, interrupt);
  const { signal } = interruption;
  const ending = await runProcess({ command, cwd, input, limit: { ms, clock: "wall" }, signal, onOutput });
  for (const name of SIGNALS) process.off(name, interrupt);
  if (signal.aborted) throw Object.assign(new Error(`Interrupted while running: ${command}`), { code: "EINTR" });
  const lines = plain(kept.both.text()).trimEnd().split("\n");
  return {
    ending,
    stdout: kept.stdout.bytes().toString(),
    lastLines: lines.slice(-LAST_LINES).join("\n").slice(-LAST_CHARACTERS),
  };
}

/** Runs them in order, in the root, and stops at the first that fails. */
export async function firstFailing(
  checks: string[],
  root: string,
  limitMs = CHECKS_LIMIT_MS,
): Promise<FailingCheck | undefined> {
  const until = Date.now() + limitMs;
  for (const command of checks) {
    const { ending, lastLines } = await runCommand(command, root, Math.max(1, until - Date.now()));
    if (!hasSucceeded(ending))
      return {
        command: maskSecrets(command),
        ending: endingText(ending),
        lastLines,
        timedOut: ending.how === "timeout",
      };
  }
  return undefined;
}

/** Doubt means not done: only `"done": true`, from a command that succeeded, achieves a goal. */
export async function askJudge(command: string, root: string, goal: string, lastMessage: string): Promise<Evidence> {
  const input = JSON.stringify({ goal, last_assistant_message: lastMessage });
  const { ending, stdout, lastLines } = await runCommand(command, root, JUDGE_LIMIT_MS, input);
  const failed = (what: string): Evidence => ({
    from: "command",
    verdict: "failed",
    reason: `The judge ${what}.${lastLines && `\n${lastLines}`}`,
  });
  if (!hasSucceeded(ending)) return failed(`failed (${endingText(ending)})`);
  const answer = objectIn(stdout);
  if (typeof answer?.done !== "boolean") return failed('did not print {"done":true|false,"reason":"…"}');
  const reason = typeof answer.reason === "string" ? maskSecrets(answer.reason) : "The judge gave no reason.";
  return { from: "command", verdict: answer.blocked === true ? "blocked" : answer.done ? "done" : "not-done", reason };
}

/** A model often wraps its JSON in a code fence or a sentence. Two objects are no answer. */
function objectIn(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
