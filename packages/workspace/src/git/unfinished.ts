import { existsSync } from "node:fs";
import { join } from "node:path";

/** How git marks an operation that waits to be continued, and the command that forgets it. */
const OPERATIONS: [marker: string, quit: string[]][] = [
  ["rebase-merge", ["rebase", "--quit"]],
  ["rebase-apply", ["rebase", "--quit"]],
  ["MERGE_HEAD", ["merge", "--quit"]],
  ["CHERRY_PICK_HEAD", ["cherry-pick", "--quit"]],
  ["REVERT_HEAD", ["revert", "--quit"]],
  ["BISECT_LOG", ["bisect", "reset"]],
];

/** The operations in progress, each as the arguments that end it. The first argument is its name. */
export function unfinishedOperations(gitDir: string): string[][] {
  return OPERATIONS.filter(([marker]) => existsSync(join(gitDir, marker))).map(([, quit]) => quit);
}
