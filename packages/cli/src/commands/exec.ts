import { measured } from "../appended.ts";
import type { Call } from "../call.ts";
import { folderOf } from "../open.ts";
import { interruptedExit, watchSignals } from "../signals.ts";
import type { Answer } from "../spec.ts";

export async function exec(call: Call): Promise<Answer> {
  const watch = watchSignals();
  const events = await folderOf(call).runOneSprint(watch, call.rest);
  return { ...(await measured(call, events)), exit: interruptedExit(watch) };
}
