import type { Evidence } from "@mission-ledger/session/stop";
import { endingText, hasSucceeded } from "@mission-ledger/system/process";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { runCommand } from "./checks.ts";
import { isObject, type JsonObject } from "./json-file.ts";

const JUDGE_LIMIT_MS = 120_000;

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
