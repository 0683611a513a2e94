import { copyFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readText } from "@mission-ledger/system/files";
import { git, nulSeparated, tryGit } from "@mission-ledger/system/git";
import { isMissionRecord } from "../fingerprint.ts";
import { LEDGER_PATH } from "../root.ts";
import type { GitPosition, WorkingTree } from "./working-tree.ts";

const LOCK_PATIENCE_MS = 2000;
const LOCK_POLL_MS = 50;
const LARGEST_CONFLICTED_FILE = 64 * 1024 * 1024;

/** The agent and its children are gone, so a lock that dates from its sprint and doesn't move is theirs. */
export async function removeDeadLock({ gitDir }: WorkingTree, agentStartedAt: number): Promise<void> {
  const lock = join(gitDir, "index.lock");
  const lockedAt = (): number | undefined => statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  const first = lockedAt();
  if (first === undefined) return;
  for (let waited = 0; waited < LOCK_PATIENCE_MS && lockedAt() === first; waited += LOCK_POLL_MS)
    await sleep(LOCK_POLL_MS);
  if (lockedAt() === first && first >= agentStartedAt - LOCK_PATIENCE_MS) rmSync(lock, { force: true });
}

/**
 * Ends what an agent's git left half done. Returns the files whose conflicts it undid, after saving each at `placeFor`.
 * A file that was resolved and never added is work, and stays.
 */
export async function endOperations(tree: WorkingTree, placeFor: (path: string) => string): Promise<string[]> {
  const { top } = tree;
  const unmerged = nulSeparated(await git(top, ["ls-files", "-z", "--unmerged"]));
  const conflicted = [...new Set(unmerged.map((row) => row.slice(row.indexOf("\t") + 1)))].filter((path) => {
    const read = readText(join(top, path), LARGEST_CONFLICTED_FILE);
    return !isMissionRecord(path) && read !== undefined && "text" in read && /^<{7} /m.test(read.text);
  });
  for (const path of conflicted) {
    copyFileSync(join(top, path), placeFor(path));
    await tryGit(top, ["--literal-pathspecs", "checkout", "HEAD", "--", path]);
  }
  for (const name of await tree.unfinished())
    await tryGit(top, [name, name === "bisect" ? "reset" : "--quit"], { env: await tree.identity() });
  return conflicted;
}

export function branchName(ref: string | undefined): string {
  return ref?.replace("refs/heads/", "") ?? "a detached HEAD";
}

/** Puts HEAD back on the sprint's branch, with every earlier commit still behind it. Returns what it had to do. */
export async function returnToBranch(tree: WorkingTree, start: GitPosition): Promise<string | undefined> {
  const { top } = tree;
  const { branch, head } = await tree.position();
  if (start.head === undefined || (branch === start.branch && head === start.head)) return undefined;
  if (branch === start.branch) {
    if (await tree.isAncestor(start.head, "HEAD")) return undefined;
    await git(top, ["update-ref", "-m", "mission: undo a rewind", "HEAD", start.head]);
    return "It rewound the branch. The commits were put back, and the files stand as it left them.";
  }

  // It may have committed on the sprint's branch before it left.
  const tip = start.branch && (await tree.isAncestor(start.head, start.branch)) ? start.branch : start.head;
  const left = `It left ${branchName(start.branch)} for ${branchName(branch)}.`;
  if (head !== undefined && (await tree.isAncestor(tip, head))) {
    await git(top, start.branch ? ["update-ref", start.branch, head] : ["update-ref", "--no-deref", "HEAD", head]);
    if (start.branch) await git(top, ["symbolic-ref", "HEAD", start.branch]);
    return `${left} Its work was brought back.`;
  }
  // The ledger is restored afterwards, and must not stand in the way of the checkout.
  await tryGit(top, ["--literal-pathspecs", "checkout", "--quiet", "HEAD", "--", tree.pathOf(LEDGER_PATH)]);
  const back = ["checkout", "--quiet", ...(start.branch ? ["-B", branchName(start.branch)] : ["--detach"]), tip];
  if ((await tryGit(top, back)).ok) return `${left} What it committed there stays there.`;
  const stash = ["stash", "push", "--include-untracked", "--message", "mission: left on another branch"];
  await tryGit(top, stash, { env: await tree.identity() });
  await git(top, back);
  return `${left} What it committed there stays there, and the rest is in git's stash.`;
}
