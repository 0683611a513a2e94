import { relative } from "node:path";
import { oneLine } from "@mission-ledger/core/plain";
import { shortened } from "@mission-ledger/core/words";
import { titleOf } from "@mission-ledger/views/values";
import type { Call } from "../call.ts";
import { folderOf } from "../open.ts";
import type { Answer } from "../spec.ts";
import { table } from "../table.ts";

export async function list(call: Call): Promise<Answer> {
  const missions = await folderOf(call).list();
  const rows = missions.map(({ name, verdict, directory, mission }) =>
    [name, verdict, relative(call.cwd, directory) || ".", shortened(oneLine(titleOf(mission ?? "")), 60)].map(oneLine),
  );
  return { json: { missions }, text: table(rows) || "There is no mission here." };
}
