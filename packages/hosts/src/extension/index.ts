import { setTimeout as sleep } from "node:timers/promises";
import { missionCommand } from "./command.ts";
import { type HostApi, ourMessage, textOf } from "./host-api.ts";
import { type Installation, Link } from "./link.ts";
import { registerWait } from "./wait.ts";

/** OMP gives a handler 30 seconds, and checks may take five minutes. */
const OMP_PATIENCE_MS = 25_000;
const VERDICT = /\bmission\S* session verdict\b/;

/** Plugs standing goals and retros into pi or OMP. The file that `mission install` writes calls it. */
export function connect(api: HostApi, installation: Installation): void {
  const link = new Link(api, installation);
  const intents = new Map<string | undefined, string | undefined>();
  const quietly = { wakes: false };

  api.registerCommand("mission", {
    description: "Set a standing goal; or status, pause, resume, continue, clear, retro, close",
    handler: (args, context) => missionCommand(api, link, args, context),
  });
  registerWait(api, link);
  api.on("session_start", ({ reason = "startup" }, context) =>
    link.inform(context, "SessionStart", { source: reason }, quietly),
  );
  api.on("session_compact", (_, context) => link.inform(context, "SessionStart", { source: "compact" }, quietly));
  api.on("session_shutdown", (_, context) => link.end(context));
  api.on("tool_execution_start", ({ toolCallId, intent }) => void (intent && intents.set(toolCallId, intent)));
  api.on("tool_result", async ({ toolCallId, toolName, input }, context) => {
    const fields = { tool_name: toolName, intent: intents.get(toolCallId) };
    intents.delete(toolCallId);
    // If answering a retro counted as work, the timer would wake an idle agent at every boundary for good.
    if (!VERDICT.test(input?.command ?? "")) await link.inform(context, "PostToolUse", fields, quietly);
  });
  api.on("agent_end", async ({ messages = [] }, context) => {
    const last = messages.findLast(({ role }) => role === "assistant");
    if (last?.stopReason === "aborted") await link.ask(context, "Interrupt");
  });
  if (installation.host === "pi") connectPi(api, link);
  else connectOmp(api, link);
}

function connectPi(api: HostApi, link: Link): void {
  let lastMessage = "";
  api.on("agent_end", ({ messages = [] }) => {
    lastMessage = textOf(messages.findLast(({ role }) => role === "assistant"));
  });
  api.on("agent_before_settle", async (event, context) => {
    // Going on after a model's error would spend the turns on more errors.
    if (event.outcome !== "completed" || event.continue) return undefined;
    const { reason } = await link.ask(context, "Stop", { last_assistant_message: lastMessage });
    const entries = [...(event.entries ?? []), { type: "custom_message", ...ourMessage(reason ?? "") }];
    return reason ? { entries, continue: true } : undefined;
  });
}

function connectOmp(api: HostApi, link: Link): void {
  for (const event of ["session_switch", "session_branch"]) {
    api.on(event, ({ reason = "fork" }, context) => {
      link.nextTurn.clear();
      return link.inform(context, "SessionStart", { source: reason }, { wakes: false });
    });
  }
  // OMP puts no session id in its shell's environment, and builds that only once for all its sessions.
  api.on("tool_call", ({ toolName, input }, { sessionManager }) =>
    toolName === "bash" && /\bmission\b/.test(input?.command ?? "")
      ? { input: { ...input, env: { ...input?.env, MISSION_SESSION_ID: sessionManager.getSessionId() } } }
      : undefined,
  );
  api.on("session_stop", async ({ last_assistant_message: last }, context) => {
    if (last?.stopReason === "error" || last?.stopReason === "aborted") return undefined;
    const asked = link.ask(context, "Stop", { last_assistant_message: textOf(last) });
    const answer = await Promise.race([asked, sleep(OMP_PATIENCE_MS, undefined, { ref: false })]);
    if (answer) return answer.reason ? { decision: "block", reason: answer.reason } : undefined;
    asked
      .then(({ reason }) => reason && api.sendMessage(ourMessage(reason), { deliverAs: "followUp", triggerTurn: true }))
      .catch(() => undefined);
    return undefined;
  });
}
