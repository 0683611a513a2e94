import { gitSync, tryGitSync } from "@mission-ledger/system/git";
import type { Checkout, GitPosition } from "../git/checkout.ts";
import { LEDGER_PATH } from "../root.ts";

export function branchName(ref: string | undefined): string {
  return ref?.replace("refs/heads/", "") ?? "a detached HEAD";
}

/** Puts HEAD back on the sprint's branch, with every earlier commit still behind it. Returns what it had to do. */
export function returnToBranch(checkout: Checkout, start: GitPosition): string | undefined {
  const { top } = checkout;
  const { branch, head } = checkout.position();
  if (start.head === undefined || (branch === start.branch && head === start.head)) return undefined;
  if (branch === start.branch) {
    if (checkout.isAncestor(start.head, "HEAD")) return undefined;
    gitSync(top, ["update-ref", "-m", "mission: undo a rewind", "HEAD", start.head]);
    return "It rewound the branch. The commits were put back, and the files stand as it left them.";
  }

  // It may have committed on the sprint's branch before it left.
  const tip = start.branch !== undefined && checkout.isAncestor(start.head, start.branch) ? start.branch : start.head;
  const left = `It left ${branchName(start.branch)} for ${branchName(branch)}.`;
  if (head !== undefined && checkout.isAncestor(tip, head)) {
    gitSync(top, start.branch ? ["update-ref", start.branch, head] : ["update-ref", "--no-deref", "HEAD", head]);
    if (start.branch) gitSync(top, ["symbolic-ref", "HEAD", start.branch]);
    return `${left} Its work was brought back.`;
  }
  // The ledger is restored afterwards, and must not stand in the way of the checkout.
  tryGitSync(top, ["--literal-pathspecs", "checkout", "--quiet", "HEAD", "--", checkout.pathOf(LEDGER_PATH)]);
  const back = ["checkout", "--quiet", ...(start.branch ? ["-B", branchName(start.branch)] : ["--detach"]), tip];
  if (tryGitSync(top, back).ok) return `${left} What it committed there stays there.`;
  tryGitSync(top, ["stash", "push", "--include-untracked", "--message", "mission: left on another branch"], {
    env: checkout.identity(),
  });
  gitSync(top, back);
  return `${left} What it committed there stays there, and the rest is in git's stash.`;
}
