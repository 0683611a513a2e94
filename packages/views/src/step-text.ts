import { agentsOf } from "@mission-ledger/core/approval";
import { oneLine, shellWord } from "@mission-ledger/core/plain";
import type { MissionState } from "@mission-ledger/core/state";
import { shortId } from "@mission-ledger/core/words";
import type { Step } from "@mission-ledger/tick/step";
import type { Tone } from "./values.ts";

/** Scripts fill in the NAME of a hint in JSON. A person who leaves it out is recorded under their own. */
export function pasteable(hint: string): string {
  return oneLine(hint)
    .replace(/ --by NAME$/, "")
    .replace(/^mission hint (?:ANSWER|TEXT) --gap (.+)$/, (_, gap: string) => hintCommand(gap));
}

/** It wants the person's own words, and is refused without them. */
export function hintCommand(gap: string): string {
  return `mission hint --gap ${shellWord(gap)} "…"`;
}

export function rejectCommand(criterion: string): string {
  return `mission reject ${shellWord(criterion)} --reason "…"`;
}

export function stepLine(step: Step): string {
  return `${step.action}${step.action === "BLOCKED" ? ` (${step.cause})` : ""}: ${oneLine(step.reason)}`;
}

/** The exact command that takes a step or gets past a block. */
export function stepCommand(step: Step): string | undefined {
  if ("argv" in step) return `mission ${step.argv.join(" ")}`;
  return step.action === "BLOCKED" && step.hint ? oneLine(step.hint) : undefined;
}

/** What a person types to go on. With an agent named that is `run`, which takes this step and all that follow. */
export function nextCommand(state: MissionState, step: Step): string | undefined {
  const hasAgent = state.approval !== null && agentsOf(state.approval.mission).length > 0;
  switch (step.action) {
    case "DONE":
      return "mission finish";
    case "WAIT":
      if (step.sprint === undefined) return hasAgent ? "mission run" : "mission tick";
      return state.sprints[0]?.owner === undefined ? "mission sprint close" : "mission log --follow";
    case "BLOCKED":
      return stepCommand(step) ?? "mission tick";
    default:
      return hasAgent ? "mission run" : stepCommand(step)?.replace(/\b[0-9A-Z]{26}\b/g, shortId);
  }
}

export function stepTone({ action }: Step): Tone {
  return action === "DONE" ? "good" : action === "BLOCKED" ? "bad" : "strong";
}

const MENDED_IN_FILES = ["no-mission", "ledger-damaged"];

/** `init` and `repair` work only on files, so they are no help with a mission in any other store. */
export function withoutFileHint<Found extends object>(found: Found): Found {
  const { hint: _hint, ...rest } = found as Found & { hint?: string; code?: string; cause?: string };
  return MENDED_IN_FILES.includes(rest.code ?? rest.cause ?? "") ? (rest as Found) : found;
}
