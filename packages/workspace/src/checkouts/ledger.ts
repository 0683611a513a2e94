import { constants, copyFileSync, existsSync, readFileSync, renameSync, rmSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import type { Watch } from "@mission-ledger/engine/workspace";
import { type LedgerFile, writeGitAttributes } from "@mission-ledger/store/file/ledger-file";
import type { MovableLedger } from "@mission-ledger/store/file/live-ledger";
import { linesOf, rewrite } from "@mission-ledger/store/file/rewrite";
import { ifExists, realDisk, syncFolder, withFile } from "@mission-ledger/system/files";
import type { Home } from "../home.ts";
import { RunLease } from "../run-lease.ts";
import { Journal } from "./journal.ts";

/** From here on, every command reads and writes the copy in git's own folder. */
export async function goLive({ atHome, live }: MovableLedger): Promise<void> {
  if (!live || existsSync(live.path)) return;
  await atHome.whileLocked(() => {
    const draft = live.local.place("draft.jsonl");
    copyFileSync(atHome.path, draft, constants.COPYFILE_FICLONE);
    withFile(realDisk, draft, "r+", realDisk.fsyncSync);
    renameSync(draft, live.path);
    syncFolder(realDisk, dirname(live.path));
    // A writer that is waiting for this lock sees that the file has changed, reads again, and finds the copy.
    utimesSync(atHome.path, new Date(), new Date());
  });
}

/** Writes the live copy's lines home. It stays the ledger until `commit` has made them safe from `git stash` and the like. */
export async function writeHome({ atHome, live }: MovableLedger, commit: () => Promise<void>): Promise<void> {
  if (!live || !existsSync(live.path)) return commit();
  await atHome.whileLocked(() => addLines(atHome, live));
  await commit();
  await live.whileLocked(() => {
    addLines(atHome, live);
    rmSync(live.path);
  });
}

/** For a mission that has stopped using private checkouts since a run in them was killed. */
export async function bringLedgerHome(home: Home, watch: Watch): Promise<void> {
  if (home.file === home.files.atHome) return;
  const lease = new RunLease(home, watch);
  await writeHome(home.files, async () => undefined).finally(() => lease.end(false));
  new Journal(home.root).branch = undefined;
}

/** Gives the live copy the lines that a pull or a merge has brought home since it was made. */
export async function takeInHome({ atHome, live }: MovableLedger): Promise<void> {
  if (live && existsSync(live.path)) await live.whileLocked(() => addLines(live, atHome));
}

/** As git's union merge would. No line is judged, so none is lost, and damage stays for `repair` to name. */
function addLines(to: LedgerFile, from: LedgerFile): void {
  const [present, offered] = [to, from].map(({ path }) => ifExists(() => readFileSync(path)) ?? Buffer.alloc(0)) as [
    Buffer,
    Buffer,
  ];
  if (present.subarray(0, offered.length).equals(offered)) return;
  const lines = offered.subarray(0, present.length).equals(present) ? [] : linesOf(to.path);
  const known = new Set(lines.map((line) => line.trim()));
  const added = linesOf(from.path).filter((line) => !known.has(line.trim()));
  if (added.length > 0) rewrite(to, [...lines, ...added]);
  if (dirname(to.path).endsWith(".mission")) writeGitAttributes(to.path);
}
