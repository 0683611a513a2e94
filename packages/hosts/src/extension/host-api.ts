// The part of pi's and OMP's extension API that is used here. OMP is a fork of pi, and most of it is the same.

export interface Message {
  role?: string;
  content?: string | { type: string; text?: string }[];
  stopReason?: string;
  errorMessage?: string;
}

/** The fields of all the events that are handled. */
export interface HostEvent {
  reason?: string;
  toolName?: string;
  toolCallId?: string;
  intent?: string;
  input?: { command?: string; env?: Record<string, string> };
  messages?: Message[];
  last_assistant_message?: Message;
  outcome?: "completed" | "aborted" | "error";
  entries?: unknown[];
  continue?: boolean;
}

export interface Context {
  cwd: string;
  hasUI: boolean;
  ui: {
    notify(message: string, level: "info" | "warning"): void;
    setStatus(key: string, text: string | undefined): void;
  };
  sessionManager: { getSessionId(): string; getSessionFile(): string | undefined };
  isIdle(): boolean;
}

export interface CustomMessage {
  customType: string;
  content: string;
  display: boolean;
}

export interface Tool {
  name: string;
  label: string;
  description: string;
  parameters: object;
  execute(
    id: string,
    input: { seconds: number },
    signal: unknown,
    onUpdate: unknown,
    context: Context,
  ): Promise<object>;
}

export interface HostApi {
  registerTool(tool: Tool): void;
  on(event: string, handler: (event: HostEvent, context: Context) => unknown): void;
  registerCommand(
    name: string,
    command: { description: string; handler(args: string, context: Context): Promise<void> },
  ): void;
  sendMessage(
    message: CustomMessage,
    options?: { triggerTurn?: boolean; deliverAs?: "steer" | "followUp" | "aside" },
  ): void;
  sendUserMessage(text: string, options?: { deliverAs: "followUp" }): void;
}

export function textOf(message: Message | undefined): string {
  const content = message?.content ?? "";
  return typeof content === "string"
    ? content
    : content.flatMap(({ type, text }) => (type === "text" ? (text ?? "") : [])).join("\n");
}

export function ourMessage(content: string): CustomMessage {
  return { customType: "mission", content, display: true };
}

export function tell(context: Context, text: string): void {
  if (context.hasUI) context.ui.notify(text, "info");
  else process.stderr.write(`${text}\n`);
}
