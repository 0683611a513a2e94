import { join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { tryGitSync } from "@mission-ledger/system/git";
import { noteLeftovers } from "../commits.ts";
import type { RunLease } from "../run-lease.ts";
import { branchName } from "./guard-branch.ts";
import { changedAt, lastSignOfLife } from "./last-life.ts";
import type { SprintRecord } from "./record.ts";

/**
 * Whether a person has been here since a run was killed. Then nothing is put back or committed: the pins and
 * `dirty-tree` take it from there.
 */
export function hasPersonBeenHere(lease: RunLease, record: SprintRecord, wasAlive: boolean): boolean {
  const { checkout, safe } = lease;
  const lastLife = wasAlive ? Number.POSITIVE_INFINITY : lastSignOfLife(safe, record.startedAt);
  const isLater = (path: string): boolean => (changedAt(path) ?? 0) > lastLife;
  checkout?.spared.resume(record.git?.spared ?? []);
  if (!pathsAtStake(lease, record).some(isLater)) return false;
  requireSprintsBranch(lease, record);
  if (checkout) noteLeftovers(lease, checkout, (path) => !isLater(join(checkout.top, path)));
  return true;
}

/** All that clearing up could change. HEAD's log stands for commits and switches. */
function pathsAtStake({ home, checkout }: RunLease, { kept }: SprintRecord): string[] {
  const guarded = kept.files.map(([path]) => join(home.root, path));
  if (!checkout) return guarded;
  const uncommitted = checkout.uncommitted().work.map(({ path }) => join(checkout.top, path));
  return [...guarded, ...uncommitted, join(checkout.gitDir, "HEAD"), join(checkout.gitDir, "logs/HEAD")];
}

/** The killed run's ledger must not be put back onto a branch that has nothing to do with it. */
function requireSprintsBranch({ checkout }: RunLease, { git }: SprintRecord): void {
  if (!checkout || git?.branch === undefined || checkout.position().branch === git.branch) return;
  const isElsewhere =
    tryGitSync(checkout.top, ["rev-parse", "--verify", git.branch]).ok && !checkout.isAncestor(git.branch, "HEAD");
  if (!isElsewhere) return;
  const name = branchName(git.branch);
  throw new RefusalError(
    problem(
      "sprint-elsewhere",
      `A killed run left a sprint open on ${name}. Run there first, to close it.`,
      `git switch ${name}`,
    ),
  );
}
