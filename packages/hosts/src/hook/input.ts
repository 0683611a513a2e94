import type { SessionState } from "@mission-ledger/session/state";
import { isObject } from "../settings.ts";

/** Claude Code's tools whose `description` is the model's own short intent. For any other it is an argument. */
const TOOLS_WITH_INTENT = ["Bash", "PowerShell", "Agent", "Task"];
const CONTINUE_COMMAND = "/mission continue";

/** What a host says, in the same words for every host. */
export interface HookInput {
  host: string;
  event: string;
  id: string;
  cwd: string | undefined;
  transcript: string | null;
  tool: string;
  intent: string | undefined;
  /** Why a session starts: `startup`, `resume`, `compact`, `clear` or `fork`. */
  source: string | undefined;
  lastMessage: string;
  isSubagent: boolean;
  isInterrupt: boolean;
  willWake: boolean;
}

/** What a hook has to say. All of it may be missing. */
export interface HookAnswer {
  /** Keeps the agent going, with this text. */
  continuation?: string | undefined;
  /** For the model. */
  context?: string | undefined;
  /** For the person. */
  notices?: string[];
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function readInput(host: string, json: string): HookInput {
  let input: unknown;
  try {
    input = JSON.parse(json.trim());
  } catch {
    throw new Error("Its input is not JSON.");
  }
  if (!isObject(input)) throw new Error("Its input is not a JSON object.");
  const [event, id] = [textOf(input.hook_event_name), textOf(input.session_id)];
  if (!event || !id) throw new Error(`Its input has no ${event ? "session_id" : "hook_event_name"}.`);
  const tool = textOf(input.tool_name) ?? "tool";
  const described = TOOLS_WITH_INTENT.includes(tool) && isObject(input.tool_input) && input.tool_input.description;
  return {
    host,
    event,
    id,
    tool,
    cwd: textOf(input.cwd),
    transcript: textOf(input.transcript_path) ?? null,
    intent: textOf(input.intent) ?? textOf(described),
    source: textOf(input.source),
    lastMessage: textOf(input.last_assistant_message) ?? "",
    isSubagent: textOf(input.agent_id) !== undefined,
    isInterrupt: input.is_interrupt === true,
    willWake: input.will_wake === true || JSON.stringify(input.session_crons ?? []).includes(CONTINUE_COMMAND),
  };
}

/** Whether the ledger knows which host has the session, and where its transcript is. */
export function isAttached(state: SessionState, { host, transcript, isSubagent }: HookInput): boolean {
  return (
    state.host === host && !state.hasLeft && (isSubagent || transcript === null || transcript === state.transcript)
  );
}
