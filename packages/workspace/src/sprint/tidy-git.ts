import { copyFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readText } from "@mission-ledger/system/files";
import { gitSync, nulSeparated, tryGitSync } from "@mission-ledger/system/git";
import type { Checkout } from "../git/checkout.ts";
import { isMissionRecord } from "../git/left-out.ts";
import { unfinishedOperations } from "../git/unfinished.ts";
import type { RunLease } from "../run-lease.ts";
import { sprintFile } from "./files.ts";
import type { SprintRecord } from "./record.ts";

const LOCK_PATIENCE_MS = 2000;
const LOCK_POLL_MS = 50;
const LARGEST_CONFLICTED_FILE = 64 * 1024 * 1024;

/** Clears what an agent's git left half done. Returns the files whose conflicts it undid. */
export async function tidyGit(lease: RunLease, record: SprintRecord): Promise<string[]> {
  const { checkout } = lease;
  if (!checkout || !record.git) return [];
  await removeDeadLock(checkout, record.startedAt);
  // What was in progress before the sprint is a person's.
  if (record.git.wasMidOperation) return [];
  const conflicted = undoConflicts(lease, checkout, record.sprint);
  for (const quit of unfinishedOperations(checkout.gitDir)) tryGitSync(checkout.top, quit);
  return conflicted;
}

/** The agent and its children are gone, so a lock that dates from its sprint and doesn't move is theirs. */
async function removeDeadLock({ gitDir }: Checkout, agentStartedAt: number): Promise<void> {
  const lock = join(gitDir, "index.lock");
  const lockedAt = (): number | undefined => statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  const first = lockedAt();
  if (first === undefined) return;
  for (let waited = 0; waited < LOCK_PATIENCE_MS && lockedAt() === first; waited += LOCK_POLL_MS)
    await sleep(LOCK_POLL_MS);
  if (lockedAt() === first && first >= agentStartedAt - LOCK_PATIENCE_MS) rmSync(lock, { force: true });
}

/** A file that was resolved and never added is work, and stays. */
function undoConflicts({ home }: RunLease, { top }: Checkout, sprint: string): string[] {
  const unmerged = nulSeparated(gitSync(top, ["ls-files", "-z", "--unmerged"])).map((row) =>
    row.slice(row.indexOf("\t") + 1),
  );
  const conflicted = [...new Set(unmerged)].filter((path) => {
    const read = readText(join(top, path), LARGEST_CONFLICTED_FILE);
    return !isMissionRecord(path) && read !== undefined && "text" in read && /^<{7} /m.test(read.text);
  });
  for (const path of conflicted) {
    copyFileSync(join(top, path), home.local.place(join(sprintFile(sprint, "agent-versions"), path)));
    tryGitSync(top, ["--literal-pathspecs", "checkout", "HEAD", "--", path]);
  }
  return conflicted;
}
