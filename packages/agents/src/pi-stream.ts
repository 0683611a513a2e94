import * as z from "zod/mini";
import { amount, maybe, readEvent, spoken, text, total } from "./host-event.ts";
import { REFUSAL_ENTRY } from "./pi-extension.ts";
import type { HostReport, Listener } from "./preset.ts";
import { type ModelError, troubleOf } from "./trouble.ts";

const MINUTE_MS = 60_000;
/** How pi words a subscription's reset, to the nearest minute. */
const RESET = /try again in ~(\d+) min/i;

const usage = maybe(z.object({ totalTokens: amount, cost: maybe(z.object({ total: amount })) }));
const event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("message_end"),
    message: z.object({ role: text, content: spoken, stopReason: text, errorMessage: text, usage }),
  }),
  z.object({ type: z.literal("compaction_end"), result: z.object({ usage }) }),
  z.object({
    type: z.literal("entry_appended"),
    entry: z.object({ customType: z.literal(REFUSAL_ENTRY), data: z.object({ status: amount, retryAfter: text }) }),
  }),
]);

/** Reads `pi --mode json`. It exits 0 after an error from the model, so only its last message tells. */
export function listenToPi(): Listener {
  const heardOf: HostReport = {};
  let refusal: Omit<ModelError, "message"> = {};
  const spend = (used: z.infer<typeof usage>): void => {
    heardOf.tokens = total([heardOf.tokens, used?.totalTokens]);
    heardOf.usd = total([heardOf.usd, used?.cost?.total]);
  };

  return {
    hear(line: string): void {
      const heard = readEvent(event, line);
      if (heard?.type === "compaction_end") spend(heard.result.usage);
      if (heard?.type === "entry_appended") {
        refusal = { status: heard.entry.data.status, resetsAt: retryAfter(heard.entry.data.retryAfter) };
      }
      if (heard?.type !== "message_end") return;
      const { role, content, stopReason, errorMessage: message = "an error" } = heard.message;
      spend(heard.message.usage);
      if (role !== "assistant") return;
      heardOf.note = content || heardOf.note;
      const error = { ...refusal, message, resetsAt: refusal.resetsAt ?? resetIn(message) };
      heardOf.trouble = stopReason === "error" ? troubleOf("pi", error) : undefined;
      refusal = {};
    },
    report: () => heardOf,
  };
}

/** The header holds seconds or a date. */
function retryAfter(header: string | undefined): number | undefined {
  if (!header) return undefined;
  return /^[\d.]+$/.test(header) ? Date.now() + Number(header) * 1000 : Date.parse(header);
}

function resetIn(message: string): number | undefined {
  const minutes = RESET.exec(message)?.[1];
  return minutes ? Date.now() + (Number(minutes) + 0.5) * MINUTE_MS : undefined;
}
