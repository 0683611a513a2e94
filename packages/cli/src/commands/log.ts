import type { LedgerEvent } from "@mission-ledger/core/event";
import { eventText } from "@mission-ledger/report/event-text";
import { plainJson } from "@mission-ledger/report/plain";
import type { Call } from "../call.ts";
import { print } from "../output.ts";
import type { Answer } from "../spec.ts";
import { workspaceOf } from "../workspace.ts";

export async function log(call: Call): Promise<Answer> {
  const show = (event: LedgerEvent): string =>
    call.json ? plainJson(event) : `${event.seq} ${event.ts} ${eventText(event)}`;
  const lines = await workspaceOf(call).ledger.history({
    start: (): string[] => [],
    add: (shown, event) => void shown.push(show(event)),
  });
  lines.every(print);
  return {};
}
