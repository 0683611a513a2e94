import type { LedgerEvent } from "@mission-ledger/core/event";
import { reviewsOwed } from "@mission-ledger/core/review";
import type { Command } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { goalInFlight } from "@mission-ledger/core/state";
import { eventText } from "@mission-ledger/views/event-text";
import type { Call } from "./call.ts";
import { folderOf } from "./open.ts";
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
  return appended(events, (await folderOf(call).state()).baseline?.criteria);
}

/** An eval lists no gap that only waits for a person, so those are told beside it. */
export async function evaluated(call: Call, events: LedgerEvent[]): Promise<Answer> {
  const state = await folderOf(call).state();
  const gaps = goalInFlight(state)?.gaps.map(({ id }) => id);
  return appended(events, [], reviewsOwed(state, gaps));
}

/** The whole of a command that is one gate. */
export async function executed(call: Call, command: Command): Promise<Answer> {
  return appended(await folderOf(call).append(command));
}
