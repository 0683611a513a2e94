import type { Step } from "@mission-ledger/tick/step";
import { pasteable, stepCommand, stepLine } from "@mission-ledger/views/step-text";
import { type Call, UsageError } from "../call.ts";
import { readerFor } from "../open.ts";
import { say, warn } from "../output.ts";
import { type Answer, EXIT } from "../spec.ts";

const EXITS: Partial<Record<Step["action"], number>> = { BLOCKED: EXIT.refused, DONE: EXIT.done, WAIT: EXIT.wait };

export async function tick(call: Call): Promise<Answer> {
  const [peek, force, wait] = ["peek", "force", "wait"].map((name) => call.flag(name));
  if (force && call.flag("store")) throw new UsageError("--store only reads, and --force writes: give one of them.");
  if (force && peek) throw new UsageError("--peek changes nothing and --force does: give one of them.");
  if (wait && call.flag("now"))
    throw new UsageError("--now stops the clock, so --wait would never end: give one of them.");
  const forcedBy = force ? await (await import("../person.ts")).personOf(call) : undefined;
  const reader = await readerFor(call);
  const step = await reader.handOut({ peek, wait, forcedBy, warn, onWait: (waiting) => say(stepLine(waiting)) });
  // The command that takes a database's step would act on this folder.
  const command = reader.home && stepCommand(step);
  return {
    json: step,
    text: [stepLine(step), command && pasteable(command)].filter(Boolean).join("\n"),
    exit: EXITS[step.action] ?? EXIT.ok,
  };
}
