import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod/mini";
import { amount, maybe, readEvent, spoken, text, total } from "./host-event.ts";
import type { HostReport, Listener, Trouble } from "./preset.ts";
import { lastSessionRecord } from "./session-file.ts";
import { troubleOf } from "./trouble.ts";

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
});
const event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("system"),
    subtype: text,
    session_id: text,
    error: text,
    error_status: amount,
    retry_delay_ms: amount,
  }),
  z.object({
    type: z.literal("assistant"),
    error: text,
    parent_tool_use_id: text,
    message: z.object({ id: text, content: spoken, usage: maybe(messageUsage) }),
  }),
  z.object({ type: z.literal("rate_limit_event"), rate_limit_info: z.object({ status: text, resetsAt: amount }) }),
  result,
]);
const costState = z.object({ type: z.literal("cost-state"), totalCostUSD: amount, modelUsage });

/** Reads `--output-format stream-json`. */
export function listenToClaude(): Listener {
  let session: string | undefined;
  let lastWords: string | undefined;
  let resetsAt: number | undefined;
  let retrying: Trouble | undefined;
  let ended: z.infer<typeof result> | undefined;
  // Each block of a message repeats the message's usage.
  const tokensByMessage = new Map<string | undefined, number | undefined>();

  return {
    hear(line: string): void {
      const heard = readEvent(event, line);
      if (heard?.type === "result") ended = heard;
      if (heard?.type === "rate_limit_event") {
        const limit = heard.rate_limit_info;
        resetsAt = limit.status === "rejected" && limit.resetsAt !== undefined ? limit.resetsAt * 1000 : undefined;
      }
      if (heard?.type === "system") session ??= heard.session_id;
      if (heard?.type === "system" && heard.subtype === "api_retry") {
        const { error = "an error", error_status: status, retry_delay_ms: delay = 0 } = heard;
        retrying = troubleOf("claude", { message: error, status, resetsAt: Date.now() + delay });
      }
      if (heard?.type === "assistant" && heard.error === undefined) {
        retrying = undefined;
        tokensByMessage.set(heard.message.id, total(Object.values(heard.message.usage ?? {})));
        if (heard.parent_tool_use_id === undefined) lastWords = heard.message.content || lastWords;
      }
    },
    report(): HostReport {
      if (!ended) {
        const saved = savedCost(session);
        const tokens = tokensOf(saved?.modelUsage) ?? total([...tokensByMessage.values()]);
        return { note: lastWords, usd: saved?.totalCostUSD, tokens, trouble: retrying };
      }
      return {
        note: (!ended.is_error && ended.result) || lastWords,
        usd: ended.total_cost_usd,
        tokens: tokensOf(ended.modelUsage) ?? total(Object.values(ended.usage ?? {})),
        trouble: ended.is_error ? troubleIn(ended, resetsAt) : undefined,
      };
    },
  };
}

function troubleIn(ended: z.infer<typeof result>, resetsAt: number | undefined): Trouble {
  const message = ended.result || ended.errors?.join(" ") || ended.subtype || "an error";
  // Such as its cap on spending or turns. An error from the model comes under the subtype `success`.
  if (ended.subtype?.startsWith("error_max_")) return { kind: "failed", cause: `claude stopped early: ${message}` };
  return troubleOf("claude", { message, status: ended.api_error_status ?? (resetsAt && 429), resetsAt });
}

/** Unlike `usage`, this counts subagents and the host's own errands. */
function tokensOf(byModel: z.infer<typeof modelUsage>): number | undefined {
  return total(Object.values(byModel ?? {}).flatMap((usage) => Object.values(usage)));
}

function savedCost(session: string | undefined): z.infer<typeof costState> | undefined {
  const folder = process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
  return lastSessionRecord(folder, (id) => `projects/*/${id}.jsonl`, session, costState);
}
