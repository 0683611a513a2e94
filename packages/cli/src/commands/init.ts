import { onBranch } from "@mission-ledger/authoring/branch";
import { initMission } from "@mission-ledger/authoring/init/init";
import type { Call } from "../call.ts";
import { proposal } from "../proposal-text.ts";
import type { Answer } from "../spec.ts";

export async function init(call: Call): Promise<Answer> {
  return proposal(
    call,
    await onBranch(call.cwd, call.text("branch"), (root) => initMission(root, call.args[0], call.cwd)),
  );
}
