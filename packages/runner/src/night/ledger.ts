import { constants, copyFileSync, cpSync, existsSync, readFileSync, renameSync, rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { LEDGER_PATH } from "@mission-ledger/git/own-files";
import { Repository } from "@mission-ledger/git/repository";
import type { Home } from "@mission-ledger/project/home/home";
import type { LedgerFile } from "@mission-ledger/store/file/ledger-file";
import { MovableLedger } from "@mission-ledger/store/file/live-ledger";
import { linesOf, rewrite } from "@mission-ledger/store/file/rewrite";
import { missionFormat } from "@mission-ledger/store/mission-format";
import { salvage } from "@mission-ledger/store/salvage";
import { ifExists, realDisk, syncFolder, withFile } from "@mission-ledger/system/files";
import { RunLease } from "./lease.ts";

// During a run the ledger is kept in git's own folder, where the person's `git stash`, `git switch` or `git clean`
// can't reach it. It is copied there as the run starts. At the end its lines are joined with those at home and
// committed, and only then is the copy removed. So after a kill, the copy is still the ledger.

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
  await atHome.whileLocked(() => addLines(atHome, live, atHome));
  await commit();
  await live.whileLocked(() => {
    addLines(atHome, live, atHome);
    rmSync(live.path);
  });
}

/** For a mission that was given `commit: false` after a run was killed. */
export async function bringLedgerHome(home: Home): Promise<void> {
  if (home.file === home.files.atHome) return;
  const repository = new Repository(home.root);
  const lease = new RunLease(home, repository);
  await writeHome(home.files, async () => undefined).finally(() => lease.end(false));
  repository.runBranch = undefined;
}

/** Gives the live copy the lines that a pull or a merge has brought home since it was made. */
export async function takeInHome({ atHome, live }: MovableLedger): Promise<void> {
  if (live && existsSync(live.path)) await live.whileLocked(() => addLines(live, atHome, atHome));
}

/** Lets an agent read the ledger from its checkout. What it writes there goes with the checkout's git folder. */
export function lendLedger({ file }: Home, directory: string): void {
  const copy = new MovableLedger(join(directory, LEDGER_PATH)).live;
  if (copy) ifExists(() => cpSync(file.path, copy.path, { mode: constants.COPYFILE_FICLONE }));
}

/** As git's union merge would. The live copy is the ledger, so what is no event at home is only saved, not taken in. */
function addLines(to: LedgerFile, from: LedgerFile, atHome: LedgerFile): void {
  const bytesOf = ({ path }: LedgerFile): Buffer => ifExists(() => readFileSync(path)) ?? Buffer.alloc(0);
  const [present, offered] = [bytesOf(to), bytesOf(from)];
  if (present.subarray(0, offered.length).equals(offered)) return;
  let lines = linesOf(from.path);
  if (to !== atHome || !offered.subarray(0, present.length).equals(present)) {
    const damaged = salvage(linesOf(atHome.path), missionFormat.readLine).bad.filter(
      ({ why }) => why.code !== "upgrade",
    );
    if (damaged.length > 0 && to === atHome) atHome.local.rescueFile(atHome.path);
    const union = new Set([...linesOf(to.path), ...lines].map((line) => line.trim()));
    for (const { text } of damaged) union.delete(text.trim());
    lines = [...union];
  }
  rewrite(to, lines);
}
