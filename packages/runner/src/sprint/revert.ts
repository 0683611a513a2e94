import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifExists } from "@mission-ledger/ledger/file/disk";
import type { Checkout, Survey } from "../git/checkout.ts";
import { git } from "../git/git.ts";
import { isMissionRecord } from "../git/left-out.ts";
import { overlookedChanges } from "../git/overlooked.ts";
import { MISSION_FILE } from "../root.ts";

/** The files as they are, uncommitted work included, in a form that `revertTo` takes. */
export function markForRevert(checkout: Checkout, { isClean }: Survey): string {
  if (!isClean) checkout.stageWork();
  return git(checkout.top, ["write-tree"]);
}

/**
 * Stages and checks out the files of an earlier tree. The ledger and the mission file stay as they are. What only the
 * sprint's own ignore rules hid, such as a new `.env`, is moved to where `aside` says, so that no commit takes it.
 * Returns those paths.
 */
export function revertTo(checkout: Checkout, tree: string, aside: (path: string) => string): string[] {
  const missionFile = checkout.pathOf(MISSION_FILE);
  const isRevertible = (path: string): boolean => !isMissionRecord(path) && path !== missionFile;
  checkout.stageWork();
  const changed = checkout.staged(tree).filter(isRevertible);
  // A change that git is told to overlook may be a person's, and no commit holds it.
  if (changed.length > 0) restoreAllBut(checkout, tree, [missionFile, ...overlookedChanges(checkout.top)]);
  moveSparedBack(checkout);

  const setAside: string[] = [];
  for (let last = changed; last.some((path) => path.endsWith(".gitignore")); ) {
    last = checkout
      .uncommitted()
      .work.flatMap(({ path, isUntracked }) => (isUntracked && isRevertible(path) ? [path] : []))
      .filter((path) => move(checkout, path, aside(path)));
    for (const path of last) setAside.push(path);
  }
  return setAside;
}

/** Not by name: git refuses a name under a file that it has just restored, and some names are not text. */
function restoreAllBut({ top }: Checkout, tree: string, kept: string[]): void {
  const input = [".", ":(exclude,glob)**/.mission/**", ...kept.map((path) => `:(exclude,literal)${path}`)].join("\0");
  const fromInput = ["--pathspec-from-file=-", "--pathspec-file-nul"];
  git(top, ["restore", "--source", tree, "--staged", "--worktree", ...fromInput], { input });
}

/** An ignored file goes along when its folder is renamed, and git brings back only the folder's other files. */
function moveSparedBack(checkout: Checkout): void {
  for (const path of checkout.untracked()) {
    const moved = checkout.spared.moveOf(path);
    if (!moved || existsSync(join(checkout.top, moved.from))) continue;
    mkdirSync(dirname(join(checkout.top, moved.from)), { recursive: true });
    move(checkout, moved.to, join(checkout.top, moved.from));
  }
}

/** As git does, it removes the folders that this empties. False if there is no such file. */
function move({ top }: Checkout, path: string, destination: string): boolean {
  const moved = ifExists(() => {
    renameSync(join(top, path), destination);
    for (let folder = dirname(path); readdirSync(join(top, folder)).length === 0; folder = dirname(folder))
      rmdirSync(join(top, folder));
    return true;
  });
  return moved === true;
}
