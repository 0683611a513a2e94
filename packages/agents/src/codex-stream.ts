import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod/mini";
import { amount, maybe, readEvent, text, total } from "./host-event.ts";
import type { HostReport, Listener } from "./preset.ts";
import { lastSessionRecord } from "./session-file.ts";
import { troubleOf } from "./trouble.ts";

const MINUTE_MS = 60_000;
/** In local time, with a date unless it is today: `10:36 PM`, or `Dec 28th, 2026 9:38 PM`. */
const RESET = /try again at (?:(\w{3} \d\d?)(?:st|nd|rd|th)?, (\d{4}) )?(\d\d?:\d\d [AP]M)/i;

/** Cached input is part of the input, and reasoning is part of the output. */
const usage = z.object({ input_tokens: amount, output_tokens: amount });
const event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: text }),
  z.object({ type: z.literal(["item.started", "item.completed"]), item: z.object({ type: text, text }) }),
  z.object({ type: z.literal("error"), message: text }),
  z.object({ type: z.literal("turn.failed"), error: maybe(z.object({ message: text })) }),
  z.object({ type: z.literal("turn.completed"), usage: maybe(usage) }),
]);
const tokenCount = z.object({
  payload: z.object({ type: z.literal("token_count"), info: z.object({ total_token_usage: usage }) }),
});

/** Reads `codex exec --json`. */
export function listenToCodex(): Listener {
  let thread: string | undefined;
  let note: string | undefined;
  /** The error that nothing has followed. Codex also reports those that it goes on to get over. */
  let message: string | undefined;
  let used: z.infer<typeof usage> | undefined;

  return {
    hear(line: string): void {
      const heard = readEvent(event, line);
      if (heard?.type === "thread.started") thread ??= heard.thread_id;
      if (heard?.type === "error") message = heard.message;
      if (heard?.type === "turn.failed") message = heard.error?.message ?? message ?? "the turn failed";
      if (heard?.type === "turn.completed") [used, message] = [heard.usage, undefined];
      if (heard && "item" in heard && heard.item.type !== "error") {
        message = undefined;
        if (heard.item.type === "agent_message") note = heard.item.text || note;
      }
    },
    report: (): HostReport => ({
      note,
      tokens: total(Object.values(used ?? savedUsage(thread) ?? {})),
      trouble: message === undefined ? undefined : troubleOf("codex", { message, resetsAt: resetIn(message) }),
    }),
  };
}

function resetIn(message: string): number | undefined {
  const [, day, year, time] = RESET.exec(message) ?? [];
  // Codex drops the seconds, so the reset may be as late as the end of that minute.
  return time ? Date.parse(`${day ? `${day} ${year}` : new Date().toDateString()} ${time}`) + MINUTE_MS : undefined;
}

function savedUsage(thread: string | undefined): z.infer<typeof usage> | undefined {
  const folder = process.env.CODEX_HOME || join(homedir(), ".codex");
  const record = lastSessionRecord(folder, (id) => `sessions/*/*/*/rollout-*-${id}.jsonl`, thread, tokenCount);
  return record?.payload.info.total_token_usage;
}
