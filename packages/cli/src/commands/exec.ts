import { runOneSprint } from "@mission-ledger/runner/night/run";
import { measured } from "../appended.ts";
import type { Call } from "../call.ts";
import { homeOf } from "../home.ts";
import { interruptedExit, watchSignals } from "../signals.ts";
import type { Answer } from "../spec.ts";

export async function exec(call: Call): Promise<Answer> {
  const watch = watchSignals();
  const events = await runOneSprint(homeOf(call), watch, call.rest);
  return { ...(await measured(call, events)), exit: interruptedExit(watch) };
}
