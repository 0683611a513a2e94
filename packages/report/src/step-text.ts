import type { Step } from "@mission-ledger/tick/step";
import { oneLine } from "./plain.ts";

export function stepLine(step: Step): string {
  return `${step.action}${step.action === "BLOCKED" ? ` (${step.cause})` : ""}: ${oneLine(step.reason)}`;
}

/** The exact command that takes a step or gets past a block. */
export function stepCommand(step: Step): string | undefined {
  if ("argv" in step) return `mission ${step.argv.join(" ")}`;
  return step.action === "BLOCKED" && step.hint ? oneLine(step.hint) : undefined;
}
