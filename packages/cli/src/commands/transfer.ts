import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { oneLine } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { counted } from "@mission-ledger/core/words";
import { LedgerFile, MISSION_FOLDER } from "@mission-ledger/store/file/ledger-file";
import { linesOf } from "@mission-ledger/store/file/rewrite";
import type { LinkedLine } from "@mission-ledger/store/salvage";
import { checkedLines, type Transferred, transfer } from "@mission-ledger/store/transfer";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import type { Call } from "../call.ts";
import { UsageError } from "../call.ts";
import { databaseStore, noSuchMission } from "../database.ts";
import { homeOf } from "../home.ts";
import { print } from "../output.ts";
import type { Answer } from "../spec.ts";

const DATABASE = "the database";

export async function exportLedger(call: Call): Promise<Answer> {
  const path = call.args[0] === "-" ? undefined : pathOf(call);
  const { lines } = await checkedLines(await databaseStore(call), DATABASE);
  if (lines.length === 0) throw noSuchMission(call);
  if (path !== undefined) return told(await addToFile(lines, path), path);
  lines.every(({ text }) => print(text));
  return {};
}

export async function importLedger(call: Call): Promise<Answer> {
  const path = pathOf(call) ?? homeOf(call).file.path;
  const store = await databaseStore(call);
  const { lines } = await checkedLines(new LedgerFile(path), path);
  if (lines.length === 0) {
    throw new RefusalError(problem("no-mission", `${path} ${existsSync(path) ? "holds no event" : "does not exist"}.`));
  }
  return told(await transfer(lines, store, DATABASE), DATABASE);
}

function pathOf({ args: [file], cwd }: Call): string | undefined {
  if (file === undefined) return undefined;
  if (file.includes("://")) throw new UsageError("FILE is a path. The database's URL goes after --store.");
  const path = resolve(cwd, file);
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) {
    throw new UsageError(`${file} is not a file. A repository keeps its ledger in .mission/ledger.jsonl.`);
  }
  return path;
}

async function addToFile(lines: LinkedLine[], path: string): Promise<Transferred> {
  // A single line of anything would pass for a torn write, and be removed.
  if (existsSync(path) && statSync(path).size > 0 && linesOf(path).length === 0) {
    throw new RefusalError(problem("not-a-ledger", `${path} holds something other than a ledger.`));
  }
  mkdirSync(dirname(path), { recursive: true });
  if (basename(dirname(path)) === MISSION_FOLDER) return transfer(lines, new LedgerFile(path), path);
  // Anywhere else, a `local` folder beside the file would be litter, or somebody's own.
  const local = new LocalFolder(mkdtempSync(join(tmpdir(), "mission-export-")));
  try {
    return await transfer(lines, new LedgerFile(path, { local }), path);
  } finally {
    rmSync(local.path, { recursive: true, force: true });
  }
}

function told(result: Transferred, target: string): Answer {
  const { added, events, heads } = result;
  const merged = added > 0 && heads.length > 1 ? " It has branches, which are merged as they would be in git." : "";
  return {
    json: result,
    text: oneLine(`Added ${counted(added, "event")} to ${target}, which holds ${events}.${merged}`),
  };
}
