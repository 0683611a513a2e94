import { oneLine, plain } from "@mission-ledger/core/plain";
import type { HookAnswer, HookInput } from "./input.ts";

/** Codex discards an answer that has any other key. */
export interface HookOutput {
  decision?: "block";
  reason?: string;
  systemMessage?: string;
  hookSpecificOutput?: { hookEventName: string; additionalContext: string };
  terminalSequence?: string;
  /** For the extensions alone: the status line. */
  status?: string;
  /** For the extensions alone: when to ask for a retro next, in milliseconds since 1970. */
  wakeAt?: number;
}

export function outputOf({ event, host }: Pick<HookInput, "event" | "host">, answer: HookAnswer): HookOutput {
  const { continuation, isCalm, refusal, alert, notices = [] } = answer;
  const reason = isCalm ? undefined : (continuation ?? (refusal && plain(`mission: ${refusal}`)));
  const context = isCalm ? continuation : answer.context;
  const message = plain(`mission: ${notices.join("\n")}`);
  return {
    ...(reason && { decision: "block", reason }),
    ...(context && { hookSpecificOutput: { hookEventName: event, additionalContext: context } }),
    ...(notices.length > 0 && {
      systemMessage: host === "codex" ? message.replaceAll("use /mission", "use $mission") : message,
    }),
    ...(alert && { terminalSequence: `\u001b]9;mission: ${oneLine(alert)}\u0007\u0007` }),
  };
}

/** A fault of the hook's own never blocks. */
export function faultOutput(error: unknown): HookOutput {
  const message = error instanceof Error ? error.message : String(error);
  return outputOf({ event: "", host: "" }, { notices: [`The hook failed, and did not hold the agent. ${message}`] });
}
