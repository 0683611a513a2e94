import { existsSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { type Problem, problem } from "@mission-ledger/core/problem";
import type { Finding } from "@mission-ledger/core/schema/finding";
import { listed } from "@mission-ledger/core/words";
import { writeGitAttributes } from "@mission-ledger/store/file/ledger-file";
import type { Checkout } from "./git/checkout.ts";
import { overlookedChanges } from "./git/overlooked.ts";
import { unfinishedOperations } from "./git/unfinished.ts";
import { pinOfFile } from "./pin-hash.ts";
import { LEDGER_PATH, MISSION_FILE } from "./root.ts";
import type { RunLease } from "./run-lease.ts";
import { sprintFile } from "./sprint/files.ts";
import { leftOutPaths, leftOutSentence, noteLeftOut } from "./unignored.ts";

const LEFTOVERS = "leftovers.json";

/** Uncommitted work that is a person's: not the mission file, and not what a sprint or a check left. */
export function dirtyTreeProblem({ safe }: RunLease, checkout: Checkout): Problem | undefined {
  const [operation] = unfinishedOperations(checkout.gitDir)[0] ?? [];
  if (operation)
    return problem("dirty-tree", `A git ${operation} is in progress. Finish it or abort it.`, "git status");
  const ours = new Set(safe.readList(LEFTOVERS));
  const theirs = uncommittedPaths(checkout).filter(
    (path) => path !== checkout.pathOf(MISSION_FILE) && !ours.has(withContent(checkout, path)),
  );
  if (theirs.length === 0) return undefined;
  const message = `There is uncommitted work that a sprint's commit would sweep up: ${listed(theirs)}. Commit it, stash it or ignore it.`;
  return problem("dirty-tree", message, "git status");
}

/** Notes what stays uncommitted through no doing of a person's, so that the next run is not refused for it. */
export function noteLeftovers(lease: RunLease, checkout: Checkout, isOurs = (_path: string): boolean => true): void {
  const { work, leftOut } = checkout.uncommitted();
  const left = work.flatMap(({ path }) => (isOurs(path) ? [withContent(checkout, path)] : []));
  lease.safe.replaceList(LEFTOVERS, left);
  noteLeftOut(lease, leftOut);
}

/** A verdict is about the files as they are, so a person must hear of any that the commits don't hold. */
export function warnOfUncommitted(lease: RunLease, { top }: Checkout): void {
  const leftOut = leftOutSentence(leftOutPaths(lease));
  if (leftOut) lease.warn(`${leftOut} Ignore any that is private, and commit the rest.`);
  const paths = overlookedChanges(top);
  if (paths.length === 0) return;
  lease.warn(
    `Changes to these files are in no commit, since git has them as assume-unchanged or skip-worktree: ${listed(paths)}.`,
  );
}

function uncommittedPaths(checkout: Checkout): string[] {
  return checkout.uncommitted().work.map(({ path }) => path);
}

function withContent({ top }: Checkout, path: string): string {
  return `${pinOfFile(join(top, path))} ${path}`;
}

export function commitMissionFile(lease: RunLease, checkout: Checkout): void {
  if (existsSync(join(lease.home.root, MISSION_FILE)))
    commitOwn(lease, checkout, [MISSION_FILE], `mission: record ${MISSION_FILE}`);
}

/** Always apart from the code, so that reverting code never reverts history. */
export function commitLedger(lease: RunLease, checkout: Checkout, upTo: string): void {
  const { path } = lease.home.file;
  if (!lease.home.hasOwnLedger || !existsSync(path)) return;
  writeGitAttributes(path);
  commitOwn(lease, checkout, [LEDGER_PATH, ".mission/.gitattributes"], `mission: record the ledger, up to ${upTo}`);
}

function commitOwn(lease: RunLease, checkout: Checkout, paths: string[], message: string): void {
  const failure = checkout.commitOwn(paths, message);
  if (failure !== undefined) lease.warn(`${paths[0]} could not be committed: ${failure}`);
}

/** Commits all work. If a hook refuses, the work stays for the next commit, and this says so. */
export async function commitWork(
  lease: RunLease,
  checkout: Checkout,
  sprint: string,
  message: string,
): Promise<Finding[]> {
  const { work, leftOut } = checkout.stageWork();
  noteLeftOut(lease, leftOut);
  if (work.length === 0) return [];
  const failure = await checkout.commitStaged(`${message}\n\nMission-Sprint: ${sprint}`, lease.mark);
  if (failure === undefined) return [];
  const { root, local } = lease.home;
  const log = local.place(sprintFile(sprint, "commit.log"));
  writeFileSync(log, failure);
  lease.warn(`git or a commit hook refused the sprint's commit, so its work stays uncommitted: ${failure}`);
  return [{ kind: "commit-refused", detail: failure, saved: relative(root, log) }];
}
