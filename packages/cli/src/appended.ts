import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Command } from "@mission-ledger/core/schema/commands";
import { eventText } from "@mission-ledger/views/event-text";
import type { Call } from "./call.ts";
import { homeOf } from "./home.ts";
import type { Answer } from "./spec.ts";

export function appended(events: LedgerEvent[]): Answer {
  return {
    json: { events },
    text:
      events.length > 0
        ? events.map((event) => eventText(event)).join("\n")
        : "That is already so. Nothing was appended.",
  };
}

/** The whole of a command that is one gate. */
export async function executed(call: Call, command: Command): Promise<Answer> {
  return appended(await homeOf(call).execute(command));
}
