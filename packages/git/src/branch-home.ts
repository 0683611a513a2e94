import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
/** A file in git's folder for a worktree that `--branch` made. It goes when the worktree is removed. */
export const BRANCH_HOME = "mission-home.json";

export interface BranchHome {
  /** The top of the person's own checkout. */
  from: string;
  branch: string;
  /** The branch that it was made from. */
  base?: string | undefined;
  /** From the worktree's top to the mission's folder. */
  prefix: string;
}

export function readBranchHome(gitDir: string): BranchHome | undefined {
  return ifExists(() => JSON.parse(readFileSync(join(gitDir, BRANCH_HOME), "utf8")));
}
