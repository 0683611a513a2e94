// The extension that pi runs a sprint with. By itself pi runs any command and writes anywhere, and its events leave
// out the status of a refused request and when to try again.
import { readFileSync } from "node:fs";
import { type Limits, mayChange, refusedIn, whatMayRun } from "./permissions.ts";

/** Names a file that holds the `Limits`, or null for none. */
export const LIMITS_VARIABLE = "MISSION_PI_LIMITS";
/** The types of the entries that tell of a request that the model's server refused, and of a tool call that we did. */
export const REFUSAL_ENTRY = "mission-refusal";
export const DENIAL_ENTRY = "mission-denial";

interface ToolCall {
  toolName: string;
  input: { command?: string; path?: string };
}

/** As much of pi's `ExtensionAPI` as is used here. */
interface Pi {
  on(
    event: "after_provider_response",
    handler: (response: { status: number; headers: Record<string, string> }) => void,
  ): void;
  on(event: "tool_call", handler: (call: ToolCall) => { block: true; reason: string } | undefined): void;
  appendEntry(type: string, data: object): void;
}

export default function guard(pi: Pi): void {
  const limits: Limits | null = JSON.parse(readFileSync(process.env[LIMITS_VARIABLE] ?? "", "utf8"));
  pi.on("after_provider_response", ({ status, headers }) => {
    if (status >= 400) pi.appendEntry(REFUSAL_ENTRY, { status, retryAfter: headers["retry-after"] });
  });
  pi.on("tool_call", (call) => {
    const reason = limits && objectionTo(call, limits);
    if (!reason) return undefined;
    pi.appendEntry(DENIAL_ENTRY, {
      tool: call.toolName,
      input: { command: call.input.command, path: call.input.path },
    });
    return { block: true, reason };
  });
}

function objectionTo({ toolName, input: { command = "", path = "" } }: ToolCall, limits: Limits): string | undefined {
  if (["bash", "powershell"].includes(toolName) && refusedIn(command, limits).length > 0)
    return whatMayRun(limits.allow);
  if (!["write", "edit"].includes(toolName) || mayChange(path, limits)) return undefined;
  return limits.role === "judge" ? "A judge changes no file." : "Only the project's own files may be changed.";
}
