import type { Home } from "@mission-ledger/project/home/home";
import { NO_HANDOUTS, writeHandouts } from "@mission-ledger/runner/step/handouts";
import { nextStep } from "@mission-ledger/runner/step/next-step";
import type { Step } from "@mission-ledger/tick/step";
import { pasteable, stepCommand, stepLine } from "@mission-ledger/views/step-text";
import type { Call } from "../call.ts";
import { UsageError } from "../call.ts";
import { homeOf } from "../home.ts";
import { type Answer, EXIT } from "../spec.ts";

const EXITS: Partial<Record<Step["action"], number>> = { BLOCKED: EXIT.refused, DONE: EXIT.done, WAIT: EXIT.wait };

export async function tick(call: Call): Promise<Answer> {
  if (call.flag("store")) {
    if (call.flag("force")) throw new UsageError("--store only reads, and --force writes: give one of them.");
    const { readSource } = await import("../read-source.ts");
    const { step } = await (await readSource(call)).next();
    // The command that takes the step would act on this folder, not on the database.
    return answer(step, undefined);
  }
  const home = homeOf(call);
  const peek = call.flag("peek");
  if (call.flag("force") && peek) throw new UsageError("--peek changes nothing and --force does: give one of them.");
  if (call.flag("force")) await force(home, await (await import("../person.ts")).personOf(call));
  const { step } = await nextStep(home, { peek });
  return answer(step, stepCommand(step));
}

function answer(step: Step, command: string | undefined): Answer {
  return {
    json: step,
    text: [stepLine(step), command && pasteable(command)].filter(Boolean).join("\n"),
    exit: EXITS[step.action] ?? EXIT.ok,
  };
}

async function force(home: Home, by: string): Promise<void> {
  const { step } = await nextStep(home, { peek: true });
  if (step.action === "BLOCKED" && step.grant) await home.execute({ type: "lift", by, goal: step.goal });
  writeHandouts(home.local, NO_HANDOUTS);
}
