import { setTimeout as sleep } from "node:timers/promises";
import { readCommand } from "@mission-ledger/session/typed-command";
import { HOW_TO_PLAN } from "../install/skill.ts";
import { type Context, type HostApi, type Message, ourMessage, tell, textOf } from "./host-api.ts";
import { type Installation, Link } from "./link.ts";

/** OMP gives a handler 30 seconds, and checks may take five minutes. */
const OMP_PATIENCE_MS = 25_000;
const VERDICT = /\bmission\S* session verdict\b/;

/** Plugs standing goals and retros into pi or OMP. The file that `mission install` writes calls it. */
export function connect(api: HostApi, installation: Installation): void {
  const link = new Link(api, installation);
  const intents = new Map<string | undefined, string | undefined>();
  const quietly = { wakes: false };

  api.registerCommand("mission", {
    description: "Set a standing goal; or status, pause, resume, continue, clear, retro, close, plan, approve",
    handler: (args, context) => missionCommand(api, link, args, context),
  });
  registerWait(api, link);
  api.on("session_start", ({ reason = "startup" }, context) =>
    reason === "reload" ? link.afterReload(context) : link.inform(context, "SessionStart", { source: reason }, quietly),
  );
  api.on("session_compact", (_, context) => link.inform(context, "SessionStart", { source: "compact" }, quietly));
  api.on("before_agent_start", async (_, context) => {
    // OMP also fires it for a continuation. Taken for the person's prompt, that would hide an agent that only talks.
    if (!link.wasSentBack) await link.ask(context, "UserPromptSubmit");
  });
  api.on("session_shutdown", ({ reason }, context) => link.end(context, reason === "reload"));
  api.on("tool_execution_start", ({ toolCallId, intent }) => void (intent && intents.set(toolCallId, intent)));
  api.on("tool_result", async ({ toolCallId, toolName, input }, context) => {
    const fields = { tool_name: toolName, intent: intents.get(toolCallId), tool_input: { command: input?.command } };
    intents.delete(toolCallId);
    // If answering a retro counted as work, the timer would wake an idle agent at every boundary for good.
    if (!VERDICT.test(input?.command ?? "")) await link.inform(context, "PostToolUse", fields, quietly);
  });
  api.on("agent_end", async ({ messages = [] }, context) => {
    const last = messages.findLast(({ role }) => role === "assistant");
    link.lastMessage = textOf(last);
    if (last?.stopReason === "aborted") await link.ask(context, "Interrupt");
  });
  if (installation.host === "pi") connectPi(api, link);
  else connectOmp(api, link);
}

function connectPi(api: HostApi, link: Link): void {
  let last: Message | undefined;
  api.on("agent_end", ({ messages = [] }) => {
    last = messages.findLast(({ role }) => role === "assistant");
  });
  api.on("agent_before_settle", async (event, context) => {
    // Going on after a model's error would spend the turns on more errors.
    if (event.outcome === "error" && !event.continue)
      await link.ask(context, "StopFailure", { error: last?.errorMessage });
    if (event.outcome !== "completed" || event.continue) return undefined;
    const { reason } = await link.ask(context, "Stop", { last_assistant_message: textOf(last) });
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
    if (last?.stopReason === "error") await link.ask(context, "StopFailure", { error: last.errorMessage });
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

const CLOSE =
  'Close this session\'s goal: run `mission session close --outcome achieved|partial|missed|superseded --note "…"` with the outcome that the evidence supports.';
const START_MS = 10_000;
const SETTLED_MS = 1000;
const POLL_MS = 20;

/** `/mission`. The goal goes to the ledger as it was typed, with no model in between. */
async function missionCommand(api: HostApi, link: Link, typed: string, context: Context): Promise<void> {
  const session = async (args: string[], input?: string): Promise<string | undefined> => {
    const id = `--session=${context.sessionManager.getSessionId()}`;
    const { ok, out, error } = await link.run(context, ["session", ...args, id], input);
    if (!ok) tell(context, error);
    return ok ? out : undefined;
  };
  const work = async (): Promise<void> => {
    const restated = (await link.ask(context, "SessionStart")).hookSpecificOutput?.additionalContext;
    if (restated) await prompt(api, link, context, restated);
    else tell(context, "There is no unfinished goal to work on.");
  };

  const command = readCommand(typed);
  switch (command.name) {
    case "unclear":
      return tell(context, `mission: ${command.question}`);
    case "set":
      return (await session(["set", "--text", "-"], command.text)) === undefined ? undefined : work();
    case "resume":
      return (await session(["resume", ...(command.from ? [`--from=${command.from}`] : [])])) === undefined
        ? undefined
        : work();
    case "continue":
      await link.ask(context, "UserPromptSubmit", { prompt: "/mission continue" });
      return work();
    case "approve": {
      const { reason } = await link.ask(context, "UserPromptSubmit", { prompt: "/mission approve" });
      return reason ? tell(context, reason) : work();
    }
    case "close":
      return prompt(api, link, context, command.rest ? `${CLOSE} The user added: ${command.rest}` : CLOSE);
    case "plan":
      await link.ask(context, "UserPromptSubmit", { prompt: "/mission plan" });
      return prompt(api, link, context, HOW_TO_PLAN);
    case "retro": {
      const retro = await session(["retro", "--name", "full"]);
      return retro ? prompt(api, link, context, retro) : undefined;
    }
    default: {
      const out = await session([command.name]);
      if (out) tell(context, out);
      await link.ask(context, "Status");
    }
  }
}

async function prompt(api: HostApi, link: Link, context: Context, text: string): Promise<void> {
  api.sendUserMessage(text, context.isIdle() ? undefined : { deliverAs: "followUp" });
  if (context.hasUI) return;
  // Headless, the host exits as soon as the command returns. OMP is briefly idle between a stop and its continuation.
  for (let waited = 0; context.isIdle() && waited < START_MS; waited += POLL_MS) await sleep(POLL_MS);
  for (let idle = 0; idle < SETTLED_MS; idle = context.isIdle() && !link.isAsking ? idle + POLL_MS : 0)
    await sleep(POLL_MS);
}

const LONGEST_WAIT_SECONDS = 86_400;

/** Lets an agent that is waiting on a job have its next turn later, instead of at once. */
function registerWait(api: HostApi, link: Link): void {
  const wait = (seconds: number, context: Context): string => {
    if (!context.hasUI) return "This run ends with your turn, so nothing could wake you. Wait inside a shell command.";
    if (!(seconds >= 1 && seconds <= LONGEST_WAIT_SECONDS)) return `seconds must be from 1 to ${LONGEST_WAIT_SECONDS}.`;
    link.wakeAt(context, Date.now() + seconds * 1000);
    return `End your turn now. If the goal is still active in ${seconds} seconds, you are woken.`;
  };
  api.registerTool({
    name: "mission_wait",
    label: "Wait",
    description: "While a standing goal is active and you are waiting on a job, ask for your next turn later.",
    parameters: { type: "object", properties: { seconds: { type: "number" } }, required: ["seconds"] },
    execute: async (_id, { seconds }, _signal, _onUpdate, context) => ({
      content: [{ type: "text", text: wait(seconds, context) }],
      details: {},
    }),
  });
}
