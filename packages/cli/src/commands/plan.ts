import type { Call } from "../call.ts";
import { planInput } from "../plan-input.ts";
import { writePlan } from "../planning.ts";
import { proposal } from "../proposal-text.ts";
import { unlessInterrupted, watchSignals } from "../signals.ts";
import type { Answer } from "../spec.ts";

export async function plan(call: Call): Promise<Answer> {
  const input = { ...(await planInput(call)), ...watchSignals() };
  return unlessInterrupted(input, async () => proposal(call, await writePlan(call, input, call.text("branch"))));
}
