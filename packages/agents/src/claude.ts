import { writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { escapePath } from "tinyglobby";
import * as z from "zod/mini";
import {
  actionText,
  amount,
  lastRecord,
  maybe,
  readEvent,
  sessionFiles,
  text,
  toolInput,
  total,
  troubleOf,
} from "./host-output.ts";
import { isWithin, type Limits, refusedIn, whatMayRun } from "./permissions.ts";
import {
  agentEntry,
  flagValue,
  type HostReport,
  hasFlag,
  type LaunchRequest,
  type Listener,
  type Preset,
  type Trouble,
} from "./preset.ts";
import { claudeFlags, claudeFolder, flagSettings, forbidsBypass } from "./settings/claude.ts";
import { merged, type Table } from "./settings/read.ts";

const CAP_FLAG = "--max-budget-usd";
const SMALLEST_CAP = 0.000001;
/** With its usual ten, a refused key takes minutes to be reported. Longer waits are the runner's job. */
const RETRIES = "4";
/** Its `CLAUDE.md` files, rules, skills, hooks and MCP servers. The last of a flag counts, so these follow `args`. */
const NOTHING_OF_THE_PROJECTS = ["--setting-sources", "user", "--strict-mcp-config"];

export const claude: Preset = {
  install: "npm install --global @anthropic-ai/claude-code",
  reportsCost: true,
  launch(request): ReturnType<Preset["launch"]> {
    const { args } = request.prepared.start;
    return {
      args: [
        ...permissions(request),
        ...["--print", "--output-format", "stream-json", "--verbose"],
        ...args,
        ...(request.role === "judge" ? NOTHING_OF_THE_PROJECTS : []),
        ...spendingCap(args, request.usd),
        ...settings(request),
      ],
      env: { CLAUDE_CODE_MAX_RETRIES: process.env.CLAUDE_CODE_MAX_RETRIES ?? RETRIES },
      ...listenToClaude(request),
    };
  },
};

function runsFreely({ prepared: { start } }: LaunchRequest): boolean {
  return start.isSandboxed && !forbidsBypass(start);
}

function permissions(request: LaunchRequest): string[] {
  const { role, root, top, allow, prepared } = request;
  const narrow = role === "judge" ? ["dontAsk"] : ["acceptEdits", "--append-system-prompt", whatMayRun(allow)];
  const hasOwnMode = hasFlag(prepared.start.args, "--permission-mode", "--dangerously-skip-permissions");
  return [
    ...(hasOwnMode ? [] : ["--permission-mode", ...(runsFreely(request) ? ["bypassPermissions"] : narrow)]),
    ...(top === root ? [] : ["--add-dir", top]),
  ];
}

/** In files, since the person's own may hold secrets, and any user of the machine can see a command line. */
function settings({ commands, allow, exchange, prepared: { start } }: LaunchRequest): string[] {
  const atHome = claudeFlags(start, exchange);
  const rules = [...commands, ...allow].map((command) => (command === "*" ? "Bash" : ruleFor(command)));
  // Its own sandbox can't start inside ours, or would cut the commands off from our proxy.
  const own = { permissions: { allow: rules }, ...(start.isSandboxed && { sandbox: { enabled: false } }) };
  const flag = (name: string, content: Table): string[] => {
    const path = join(exchange, `claude-${name}.json`);
    writeFileSync(path, JSON.stringify(content), { mode: 0o600 });
    return [`--${name}`, path];
  };
  return [
    ...flag("settings", merged(flagSettings(start), atHome.settings, own)),
    ...(Object.keys(atHome.servers).length > 0 ? flag("mcp-config", { mcpServers: atHome.servers }) : []),
  ];
}

function ruleFor(command: string): string {
  return `Bash(${command.replace(/[\\()]/g, "\\$&")})`;
}

/** The last cap given is the one that counts, so a person's own stands unless less than that is left. */
function spendingCap(args: string[], usd: number | undefined): string[] {
  if (usd === undefined || Number(flagValue(args, CAP_FLAG)) <= usd) return [];
  return [CAP_FLAG, String(Math.max(Number(usd.toFixed(6)), SMALLEST_CAP))];
}

const modelUsage = maybe(
  z.record(
    z.string(),
    z.object({
      inputTokens: amount,
      outputTokens: amount,
      cacheReadInputTokens: amount,
      cacheCreationInputTokens: amount,
    }),
  ),
);
const messageUsage = z.object({
  input_tokens: amount,
  output_tokens: amount,
  cache_read_input_tokens: amount,
  cache_creation_input_tokens: amount,
});
const block = z.object({ type: text, text, id: text, name: text, input: toolInput });
const result = z.object({
  type: z.literal("result"),
  subtype: text,
  is_error: maybe(z.boolean()),
  api_error_status: amount,
  result: text,
  errors: maybe(z.array(z.string())),
  total_cost_usd: amount,
  modelUsage,
  usage: maybe(messageUsage),
  permission_denials: maybe(z.array(z.object({ tool_name: text, tool_input: toolInput }))),
});
const event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("system"),
    subtype: text,
    session_id: text,
    tool_use_id: text,
    error: text,
    error_status: amount,
    retry_delay_ms: amount,
  }),
  z.object({
    type: z.literal("assistant"),
    error: text,
    parent_tool_use_id: text,
    message: z.object({ id: text, content: maybe(z.array(block)), usage: maybe(messageUsage) }),
  }),
  z.object({ type: z.literal("rate_limit_event"), rate_limit_info: z.object({ status: text, resetsAt: amount }) }),
  result,
]);
const costState = z.object({ type: z.literal("cost-state"), totalCostUSD: amount, modelUsage });

type Result = z.infer<typeof result>;
type ToolCall = Pick<z.infer<typeof block>, "name" | "input">;

/** By `SDKAssistantMessageError` in the agent SDK's types. For any other, such as `unknown`, the status and words decide. */
const ERRORS = new Map<string | undefined, "throttled" | "broken" | "failed">([
  ["rate_limit", "throttled"],
  ["overloaded", "throttled"],
  ["server_error", "throttled"],
  ["authentication_failed", "broken"],
  ["oauth_org_not_allowed", "broken"],
  ["account_on_hold", "broken"],
  ["verification_required", "broken"],
  ["billing_error", "broken"],
  ["cloud_credential_error", "broken"],
  ["invalid_request", "broken"],
  ["model_not_found", "broken"],
  ["max_output_tokens", "failed"],
]);

/** Reads `--output-format stream-json`. */
function listenToClaude(request: LaunchRequest): Listener {
  const { watcher } = request;
  let session: string | undefined;
  let lastWords: string | undefined;
  let lastError: string | undefined;
  let resetsAt: number | undefined;
  let retrying: Trouble | undefined;
  let ended: Result | undefined;
  // Each block of a message repeats the message's usage.
  const tokensByMessage = new Map<string | undefined, number | undefined>();
  const calls = new Map<string | undefined, ToolCall>();
  const refused: ToolCall[] = [];

  return {
    hear(line: string): void {
      const heard = readEvent(event, line);
      switch (heard?.type) {
        case "result":
          ended = heard;
          for (const { tool_name: name, tool_input: input } of heard.permission_denials ?? [])
            refused.push({ name, input });
          watcher.finished(true);
          return;
        case "rate_limit_event": {
          const limit = heard.rate_limit_info;
          resetsAt = limit.status === "rejected" && limit.resetsAt !== undefined ? limit.resetsAt * 1000 : undefined;
          return;
        }
        case "system": {
          const { subtype, error = "an error", error_status: status, retry_delay_ms: delay = 0 } = heard;
          session ??= heard.session_id;
          // A background task that ends starts another turn, which has a result of its own.
          if (subtype === "init") watcher.finished(false);
          // The result lists these too, but a sprint that is cut short has none.
          const call = subtype === "permission_denied" && calls.get(heard.tool_use_id);
          if (call) refused.push(call);
          if (subtype !== "api_retry") return;
          retrying = troubleOf("claude", {
            message: error,
            status,
            kind: ERRORS.get(error),
            resetsAt: Date.now() + delay,
          });
          watcher.doing(`retrying after ${error}`);
          return;
        }
        case "assistant": {
          const { id, content = [], usage = {} } = heard.message;
          const isOwn = heard.parent_tool_use_id === undefined;
          if (isOwn) lastError = heard.error;
          if (heard.error !== undefined) return;
          watcher.finished(false);
          retrying = undefined;
          tokensByMessage.set(id, total(Object.values<number | undefined>(usage)));
          const words = content.flatMap((one) => (one.type === "text" && one.text) || []).join("\n");
          if (isOwn) lastWords = words || lastWords;
          watcher.doing(words);
          for (const call of content.filter(({ type }) => type === "tool_use")) {
            calls.set(call.id, call);
            watcher.doing(actionText(call.name, call.input));
          }
        }
      }
    },
    report(): HostReport {
      const denied = refused.length > 0 ? denialOf(refused, request) : undefined;
      if (!ended) {
        const saved = savedCost(request, session);
        const tokens = tokensOf(saved?.modelUsage) ?? total([...tokensByMessage.values()]);
        return { note: lastWords, usd: saved?.totalCostUSD, tokens, trouble: retrying, denied };
      }
      return {
        note: (!ended.is_error && ended.result) || lastWords,
        usd: ended.total_cost_usd,
        tokens: tokensOf(ended.modelUsage) ?? total(Object.values(ended.usage ?? {})),
        trouble: ended.is_error ? troubleIn(ended, lastError, resetsAt) : undefined,
        denied,
      };
    },
  };
}

function troubleIn(ended: Result, error: string | undefined, resetsAt: number | undefined): Trouble {
  const message = ended.result || ended.errors?.join(" ") || ended.subtype || "an error";
  // Such as its cap on spending or turns. An error from the model comes under the subtype `success`.
  if (ended.subtype?.startsWith("error_max_")) return { kind: "failed", cause: `claude stopped early: ${message}` };
  const status = ended.api_error_status ?? (resetsAt && 429);
  return troubleOf("claude", { message, status, kind: ERRORS.get(error), resetsAt });
}

function denialOf(refused: ToolCall[], request: LaunchRequest): HostReport["denied"] {
  const { role, root, top, commands, allow, prepared } = request;
  const limits: Limits = { role, root, top, commands, allow, fileCommands: true };
  const [more, tools, folders] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const { name, input: { command, file_path: path } = {} } of refused) {
    if (command !== undefined) {
      const parts = refusedIn(command, limits);
      for (const part of parts.length > 0 ? parts : [command]) more.add(part);
    } else if (path === undefined) tools.add(name ?? "");
    else if (!isWithin(path, limits)) folders.add(dirname(resolve(root, path)));
  }
  const args = [
    ...prepared.start.args,
    ...(tools.size > 0 ? ["--allowedTools", ...tools] : []),
    ...(folders.size > 0 ? ["--add-dir", ...folders] : []),
  ];
  // Where it may run anything, only a rule of the person's own refuses it.
  const hasRemedy = !runsFreely(request) && more.size + tools.size + folders.size > 0;
  return {
    commands: refused.map(({ name, input }) => actionText(name, input)),
    remedy: hasRemedy ? agentEntry("use", "claude", { args, allow: [...new Set([...allow, ...more])] }) : undefined,
  };
}

/** Unlike `usage`, this counts subagents and the host's own errands. */
function tokensOf(byModel: z.infer<typeof modelUsage>): number | undefined {
  return total(Object.values(byModel ?? {}).flatMap((usage) => Object.values(usage)));
}

function savedCost({ prepared }: LaunchRequest, session: string | undefined): z.infer<typeof costState> | undefined {
  const pattern = session && `projects/*/${escapePath(session)}.jsonl`;
  return lastRecord(pattern && sessionFiles(prepared.home, ".claude", claudeFolder(), pattern)[0], costState);
}
