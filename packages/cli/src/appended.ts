import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Command } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { eventText } from "@mission-ledger/views/event-text";
import type { Call } from "./call.ts";
import { homeOf } from "./home.ts";
import type { Answer } from "./spec.ts";

export function appended(events: LedgerEvent[], criteria?: Criterion[], owed?: string[]): Answer {
  return {
    json: { events },
    text:
      events.length > 0
        ? events.map((event) => eventText(event, criteria, owed)).join("\n")
        : "That is already so. Nothing was appended.",
  };
}

/** For events that may hold a report, in which a claim or a model's opinion must not read as a pass. */
export async function measured(call: Call, events: LedgerEvent[]): Promise<Answer> {
  return appended(events, (await homeOf(call).ledger.state()).baseline?.criteria);
}

/** The whole of a command that is one gate. */
export async function executed(call: Call, command: Command): Promise<Answer> {
  return appended(await homeOf(call).execute(command));
}
