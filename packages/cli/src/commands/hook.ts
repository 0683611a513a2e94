import { readFileSync } from "node:fs";
import { plainJson } from "@mission-ledger/core/plain";
import { faultOutput, type HookOutput } from "@mission-ledger/hosts/hook/output";
import { runHook } from "@mission-ledger/hosts/hook/run-hook";
import { statusLineFor } from "@mission-ledger/hosts/status-line";
import type { Call } from "../call.ts";
import { say } from "../output.ts";
import type { Answer } from "../spec.ts";

export function hook(call: Call): Promise<Answer> {
  const run = async (): Promise<HookOutput> => runHook(call.args[0], readFileSync(0, "utf8"), call.cwd, call.now);
  return run().then(answerOf, hookFault);
}

/** Exit status 0 whatever went wrong: to a host, 2 means "don't stop". */
export function hookFault(error: unknown): Answer {
  const output = faultOutput(error);
  say(output.systemMessage ?? "");
  return answerOf(output);
}

/** Claude Code would show a failure on every redraw, so a line that can't be made is left out. */
export async function statusLine(call: Call): Promise<Answer> {
  const input = readFileSync(0, "utf8");
  const line = await statusLineFor(input, call.cwd, call.now, call.flag("keep-own")).catch((error: Error) => {
    say(error.message);
    return "";
  });
  return { json: { ok: true, line }, text: line };
}

function answerOf(output: HookOutput): Answer {
  return Object.keys(output).length === 0 ? {} : { json: output, text: plainJson(output) };
}
