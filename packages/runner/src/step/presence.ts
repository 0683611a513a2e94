import { hash } from "node:crypto";
import { closeSync, existsSync, readFileSync, renameSync, rmSync, writeSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { readInstant } from "@mission-ledger/core/schema/typed-time";
import type { Home } from "@mission-ledger/project/home/home";
import { gitDirOf, gitTop } from "@mission-ledger/system/git";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { isLocked, tryLock } from "@mission-ledger/system/lock";
import type { Local, RunStatus } from "@mission-ledger/views/status";

// A view must not test the lease's own lock: a run that started at that instant would find it taken. So a run holds a
// second file, which it locks before giving it the name that views look for. A killed run leaves it there, unlocked.

const RUNNING = "running";
const HEARTBEAT_MS = 1000;

/** In git's own folder where there is one, so that `git clean` and a change of branch leave it alone. */
function folderOf({ root, local }: Home): LocalFolder {
  const top = gitTop(root);
  if (top === undefined) return local;
  return new LocalFolder(join(gitDirOf(top), `mission-run-${hash("sha256", relative(top, root)).slice(0, 12)}`));
}

/** Shows that a run is alive, until the function that it returns is called. */
export function announceRun(home: Home): () => void {
  const [folder, since] = [folderOf(home), home.now()];
  const path = join(folder.path, RUNNING);
  let fd: number | undefined;
  const beat = (): void => {
    try {
      if (fd !== undefined && existsSync(path)) return void writeSync(fd, `${since} ${home.now()}\n`, 0);
      // At the start, and after an agent has deleted it.
      if (!existsSync(dirname(folder.path))) return;
      const [draft, lost] = [folder.place(`${RUNNING}.tmp`), fd];
      fd = tryLock(draft);
      if (lost !== undefined) closeSync(lost);
      if (fd !== undefined) writeSync(fd, `${since} ${home.now()}\n`, 0);
      renameSync(draft, path);
    } catch {
      // A full disk must not end the run. Only a view is the worse for it.
    }
  };
  beat();
  const timer = setInterval(beat, HEARTBEAT_MS).unref();
  return (): void => {
    clearInterval(timer);
    rmSync(path, { force: true });
    if (fd !== undefined) closeSync(fd);
  };
}

/** Whether a run is alive, and what the agents of these sprints are doing. It writes nothing. */
export function lookAtRun(home: Home, sprints: { id: string }[]): Local {
  if (!home.hasOwnLedger) return {};
  const run = runStatus(home);
  const activityOf = (id: string): string | undefined =>
    home.local
      .read(join("sprints", id, "activity"))
      ?.slice(0, 4000)
      .trim();
  return { run, activity: new Map(sprints.map(({ id }) => [id, activityOf(id)])) };
}

/** By a lock, since a process id may be reused, or be another container's. */
export function runStatus(home: Home): RunStatus {
  const path = join(folderOf(home).path, RUNNING);
  try {
    const isAlive = existsSync(path) && isLocked(path);
    // Read last: a run that ends in good order removes the file before it lets go of the lock.
    const [since, lastBeat] = readFileSync(path, "utf8").trim().split(" ").map(readInstant);
    const ts = isAlive ? since : lastBeat;
    return ts === undefined ? { state: "none" } : { state: isAlive ? "alive" : "died", ts };
  } catch {
    return { state: "none" };
  }
}
