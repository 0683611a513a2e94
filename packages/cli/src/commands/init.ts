import { onBranch } from "@mission-ledger/authoring/branch";
import { initMission } from "@mission-ledger/authoring/init/init";
import type { Call } from "../call.ts";
import { proposal } from "../proposal-text.ts";
import type { Answer } from "../spec.ts";

export async function init(call: Call): Promise<Answer> {
  const branch = call.text("branch");
  const made = await onBranch(call.cwd, branch, (root) => initMission(root, call.args[0], call.cwd));
  return proposal(call, { ...made, branch });
}
