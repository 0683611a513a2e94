import { renameSync } from "node:fs";
import { join } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { brokenBetween, resultFor } from "@mission-ledger/core/gaps";
import { shortfallOf } from "@mission-ledger/core/progress";
import { resultOf } from "@mission-ledger/core/results";
import type { Reading } from "@mission-ledger/core/schema/commands";
import { listed } from "@mission-ledger/core/words";
import { ifExists } from "@mission-ledger/ledger/file/disk";
import type { Checkout, Survey } from "../git/checkout.ts";
import { git } from "../git/git.ts";
import { isMissionRecord } from "../git/left-out.ts";
import { MISSION_FILE } from "../root.ts";

/** Why a sprint must be undone, given the report before it and the readings after it. Undefined if it stands. */
export function condemnation(state: ApprovedState, gap: string, readings: Reading[]): string | undefined {
  const { criteria } = state.baseline;
  const before = state.report?.results ?? [];
  const after = criteria.flatMap(
    (one) =>
      resultOf(
        state,
        one,
        readings.find(({ criterion }) => criterion === one.id),
      ) ?? [],
  );
  const isMeasured = (id: string): boolean => readings.some(({ criterion }) => criterion === id);
  const broken = brokenBetween(before, after).filter(isMeasured);
  if (broken.length > 0) return `it caused a regression in ${listed(broken)}`;
  if (state.approval.mission.rollback !== "worse") return undefined;

  const criterion = criteria.find(({ id }) => id === gap);
  const [was, is] = [resultFor(before, gap), resultFor(after, gap)];
  // A measure that has stopped giving a value is worse than any value.
  const isWorse =
    (shortfallOf(criterion, is) ?? Number.POSITIVE_INFINITY) >
    (shortfallOf(criterion, was) ?? Number.POSITIVE_INFINITY);
  return isWorse ? `it made ${gap} worse, from ${was?.value} to ${is?.value ?? "no value"}` : undefined;
}

/** The files as they are, uncommitted work included, in a form that `revertTo` takes. */
export function markForRevert(checkout: Checkout, { isClean }: Survey): string {
  if (!isClean) checkout.stageWork();
  return git(checkout.top, ["write-tree"]);
}

/**
 * Stages and checks out the files of an earlier tree. The ledger and the mission file stay as they are. What only the
 * sprint's own ignore rules hid, such as a new `.env`, is moved to where `aside` says, so that no commit takes it.
 */
export function revertTo(checkout: Checkout, tree: string, aside: (path: string) => string): void {
  const { top } = checkout;
  const isRevertible = (path: string): boolean => !isMissionRecord(path) && path !== checkout.pathOf(MISSION_FILE);
  checkout.stageWork();
  // By name, since restoring everything would overwrite a person's edit to a file that git is told to overlook.
  const input = checkout.staged(tree).filter(isRevertible).join("\0");
  const restore = [
    "restore",
    "--source",
    tree,
    "--staged",
    "--worktree",
    "--pathspec-from-file=-",
    "--pathspec-file-nul",
  ];
  if (input) git(top, ["--literal-pathspecs", ...restore], { input });
  for (let hasUncovered = input.includes(".gitignore"); hasUncovered; ) {
    const uncovered = checkout.uncommitted().work.filter(({ path, isUntracked }) => isUntracked && isRevertible(path));
    hasUncovered = false;
    for (const { path } of uncovered) {
      ifExists(() => {
        renameSync(join(top, path), aside(path));
        hasUncovered ||= path.endsWith(".gitignore");
      });
    }
  }
}
