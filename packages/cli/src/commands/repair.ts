import { oneLine } from "@mission-ledger/core/plain";
import { counted } from "@mission-ledger/core/words";
import type { Repaired } from "@mission-ledger/project/repair/repair";
import type { Call } from "../call.ts";
import { folderOf } from "../open.ts";
import { warn } from "../output.ts";
import { personOf } from "../person.ts";
import type { Answer } from "../spec.ts";

const LINES_SHOWN = 20;

export async function repair(call: Call): Promise<Answer> {
  const by = call.flag("drop") ? await personOf(call) : undefined;
  const done = await folderOf(call).repair(by);
  done.warnings.forEach(warn);
  return { json: { ...done, by }, text: told(done) };
}

function told({ repaired, events, restored, dropped, saved }: Repaired): string {
  if (!repaired) return `Nothing to repair. The ledger is intact: ${counted(events, "event")}.`;
  const lines = [
    saved && `Saved the file as it was to ${saved}.`,
    ...dropped.slice(0, LINES_SHOWN).map(({ line, cause }) => `Dropped line ${line}: ${oneLine(cause)}.`),
    dropped.length > LINES_SHOWN && `Dropped ${counted(dropped.length - LINES_SHOWN, "more line")}.`,
    restored > 0 && `Brought back ${counted(restored, "event")} from git.`,
    events === 0 ? "The ledger is now empty." : `The ledger is intact: ${counted(events, "event")}.`,
  ];
  return lines.filter(Boolean).join("\n");
}
