import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { LedgerFile, MISSION_FOLDER } from "@mission-ledger/store/file/ledger-file";
import { linesOf } from "@mission-ledger/store/file/rewrite";
import type { LinkedLine } from "@mission-ledger/store/salvage";
import type { Store } from "@mission-ledger/store/store";
import { checkedLines, type Transferred, transfer } from "@mission-ledger/store/transfer";
import { LocalFolder } from "@mission-ledger/system/local-folder";

export const DATABASE = "the database";

export async function linesInDatabase(store: Store): Promise<LinkedLine[]> {
  return (await checkedLines(store, DATABASE)).lines;
}

/** Adds to a database the events of a ledger file that it lacks. */
export async function addToDatabase(path: string, store: Store): Promise<Transferred> {
  const { lines } = await checkedLines(new LedgerFile(path), path);
  if (lines.length > 0) return transfer(lines, store, DATABASE);
  throw new RefusalError(problem("no-mission", `${path} ${existsSync(path) ? "holds no event" : "does not exist"}.`));
}

/** Adds to a ledger file, which need not exist, the lines that it lacks. */
export async function addToFile(lines: LinkedLine[], path: string): Promise<Transferred> {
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
