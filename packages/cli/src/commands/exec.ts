import { execOne } from "@mission-ledger/runner/exec-one";
import { appended } from "../appended.ts";
import type { Call } from "../call.ts";
import { warn } from "../output.ts";
import type { Answer } from "../spec.ts";
import { interruptedExit, watchSignals } from "../watch.ts";
import { workspaceOf } from "../workspace.ts";

export async function exec(call: Call): Promise<Answer> {
  const watch = watchSignals((progress) => progress.type === "warning" && warn(progress.text));
  const events = await execOne(workspaceOf(call), call.rest, watch);
  return { ...appended(events), exit: interruptedExit(watch) };
}
