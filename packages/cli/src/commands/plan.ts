import { onBranch } from "@mission-ledger/authoring/branch";
import { planMission } from "@mission-ledger/authoring/plan/plan-mission";
import type { Call } from "../call.ts";
import { say } from "../output.ts";
import { planInput } from "../plan-input.ts";
import { proposal } from "../proposal-text.ts";
import { unlessInterrupted, watchSignals } from "../signals.ts";
import type { Answer } from "../spec.ts";

const DRAFTING = "An agent is drafting the criteria, in a private checkout. That takes a few minutes.";

export async function plan(call: Call): Promise<Answer> {
  const { cwd, now } = call;
  const planning = { ...(await planInput(call)), ...watchSignals(), cwd, now, onDraft: (): void => say(DRAFTING) };
  return unlessInterrupted(planning, async () =>
    proposal(call, await onBranch(cwd, call.text("branch"), (root) => planMission(root, planning))),
  );
}
