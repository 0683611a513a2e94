import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Checkout } from "../git/checkout.ts";
import { git, tryGit } from "../git/git.ts";
import { LEDGER_PATH } from "../root.ts";

/** Where HEAD was when a sprint began. */
export interface GitPosition {
  branch: string | undefined;
  head: string | undefined;
}

const UNFINISHED: [marker: string, command: string][] = [
  ["rebase-merge", "rebase"],
  ["rebase-apply", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
];
const LOCK_PATIENCE_MS = 2000;

/** Clears what an agent's git left half done, which would make every later commit fail. */
export async function tidyGit({ top, gitDir }: Checkout, agentStartedAt: number): Promise<void> {
  const lock = join(gitDir, "index.lock");
  const lockedAt = (): number | undefined => statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  const first = lockedAt();
  for (let waited = 0; waited < LOCK_PATIENCE_MS && first !== undefined && lockedAt() === first; waited += 50)
    await sleep(50);
  // The agent and its children are gone, so a lock that dates from its sprint and doesn't move is theirs.
  if (first !== undefined && lockedAt() === first && first >= agentStartedAt - LOCK_PATIENCE_MS)
    rmSync(lock, { force: true });
  for (const [marker, command] of UNFINISHED) if (existsSync(join(gitDir, marker))) tryGit(top, [command, "--quit"]);
}

/** Puts HEAD back on the sprint's branch, with every earlier commit still behind it. Returns what it had to do. */
export function returnToBranch(checkout: Checkout, start: GitPosition): string | undefined {
  const { top } = checkout;
  const [branch, head] = [checkout.branch(), checkout.head()];
  if (start.head === undefined || (branch === start.branch && head === start.head)) return undefined;
  const isAhead = head !== undefined && tryGit(top, ["merge-base", "--is-ancestor", start.head, head]).ok;
  if (branch === start.branch) {
    if (isAhead) return undefined;
    git(top, ["update-ref", "-m", "mission: undo a rewind", "HEAD", start.head]);
    return "It rewound the branch. The commits were put back, and the files stand as it left them.";
  }

  const name = (ref: string | undefined): string => ref?.replace("refs/heads/", "") ?? "a detached HEAD";
  const left = `It left ${name(start.branch)} for ${name(branch)}.`;
  if (isAhead) {
    git(top, start.branch ? ["update-ref", start.branch, head] : ["update-ref", "--no-deref", "HEAD", head]);
    if (start.branch) git(top, ["symbolic-ref", "HEAD", start.branch]);
    return `${left} Its work was brought back.`;
  }
  // The ledger is restored afterwards, and must not stand in the way of the checkout.
  tryGit(top, ["--literal-pathspecs", "checkout", "--quiet", "HEAD", "--", checkout.pathOf(LEDGER_PATH)]);
  const back = ["checkout", "--quiet", ...(start.branch ? ["-B", name(start.branch)] : ["--detach"]), start.head];
  if (tryGit(top, back).ok) return `${left} What it committed there stays there.`;
  tryGit(top, ["stash", "push", "--include-untracked", "--message", "mission: left on another branch"], {
    env: checkout.identity(),
  });
  git(top, back);
  return `${left} What it committed there stays there, and the rest is in git's stash.`;
}
