import { oneLine } from "@mission-ledger/core/plain";
import { counted } from "@mission-ledger/core/words";
import { addToDatabase, addToFile, DATABASE, linesInDatabase } from "@mission-ledger/project/transfer/transfer";
import type { Transferred } from "@mission-ledger/store/transfer";
import type { Call } from "../call.ts";
import { databaseStore, ledgerPathOf, noSuchMission } from "../database.ts";
import { folderOf } from "../open.ts";
import { print } from "../output.ts";
import type { Answer } from "../spec.ts";

export async function exportLedger(call: Call): Promise<Answer> {
  const path = call.args[0] === "-" ? undefined : ledgerPathOf(call);
  const lines = await linesInDatabase(await databaseStore(call));
  if (lines.length === 0) throw noSuchMission(call);
  if (path !== undefined) return told(await addToFile(lines, path), path);
  lines.every(({ text }) => print(text));
  return {};
}

export async function importLedger(call: Call): Promise<Answer> {
  const path = ledgerPathOf(call) ?? folderOf(call).home.file.path;
  return told(await addToDatabase(path, await databaseStore(call)), DATABASE);
}

function told(result: Transferred, target: string): Answer {
  const { added, events, heads } = result;
  const merged = added > 0 && heads.length > 1 ? " It has branches, which are merged as they would be in git." : "";
  return {
    json: result,
    text: oneLine(`Added ${counted(added, "event")} to ${target}, which holds ${events}.${merged}`),
  };
}
