import type { SessionState } from "@mission-ledger/session/state";
import { isObject } from "../settings.ts";

/** Claude Code's tools whose `description` is the model's own short intent. For any other it is an argument. */
const TOOLS_WITH_INTENT = ["Bash", "PowerShell", "Agent", "Task"];
const OVER = ["completed", "failed", "killed", "stopped"];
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
  /** Why it ends. */
  reason: string | undefined;
  prompt: string;
  /** Of a shell call. It is looked at, and never kept. */
  command: string;
  /** At `StopFailure`, the error. */
  lastMessage: string;
  /** The background tasks, each of which wakes the agent when it ends. */
  jobs: { id: string; description: string }[];
  isSubagent: boolean;
  isInterrupt: boolean;
  willWake: boolean;
  /** Claude Code's. Codex says `default` even in its plan mode. */
  permissionMode: string | undefined;
}

/** What a hook has to say. All of it may be missing. */
export interface HookAnswer {
  /** Keeps the agent going, with this text. */
  continuation?: string | undefined;
  /** Gives the continuation as context, which the host doesn't show as a problem. */
  isCalm?: boolean;
  /** Keeps the prompt from the model, and tells the person why. */
  refusal?: string;
  /** For a desktop notification, where the host shows nothing else of the answer. */
  alert?: string;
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
  const toolInput = isObject(input.tool_input) ? input.tool_input : {};
  const described = TOOLS_WITH_INTENT.includes(tool) && toolInput.description;
  const tasks = Array.isArray(input.background_tasks) ? input.background_tasks.filter(isObject) : [];
  return {
    host,
    event,
    id,
    tool,
    cwd: textOf(input.cwd),
    transcript: textOf(input.transcript_path) ?? null,
    intent: textOf(input.intent) ?? textOf(described),
    source: textOf(input.source),
    reason: textOf(input.reason),
    prompt: textOf(input.prompt) ?? "",
    command: textOf(toolInput.command) ?? "",
    lastMessage: textOf(input.last_assistant_message) ?? textOf(input.error_details) ?? textOf(input.error) ?? "",
    jobs: tasks
      .filter(({ status }) => !OVER.includes(String(status)))
      .map((task) => ({
        id: String(task.id),
        description: textOf(task.description) ?? textOf(task.command) ?? "a job",
      })),
    isSubagent: textOf(input.agent_id) !== undefined,
    permissionMode: textOf(input.permission_mode),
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
