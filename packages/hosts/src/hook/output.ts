import { plain } from "@mission-ledger/core/plain";
import type { HookAnswer } from "./input.ts";

/** Codex discards an answer that has any other key. */
export interface HookOutput {
  decision?: "block";
  reason?: string;
  systemMessage?: string;
  hookSpecificOutput?: { hookEventName: string; additionalContext: string };
  /** For the extensions alone: when to ask for a retro next, in milliseconds since 1970. */
  wakeAt?: number;
}

export function outputOf(event: string, { continuation, context, notices = [] }: HookAnswer): HookOutput {
  return {
    ...(continuation && { decision: "block", reason: continuation }),
    ...(context && { hookSpecificOutput: { hookEventName: event, additionalContext: context } }),
    ...(notices.length > 0 && { systemMessage: plain(`mission: ${notices.join("\n")}`) }),
  };
}

/** A fault of the hook's own never blocks. */
export function faultOutput(error: unknown): HookOutput {
  const message = error instanceof Error ? error.message : String(error);
  return outputOf("", { notices: [`The hook failed, and did not hold the agent. ${message}`] });
}
