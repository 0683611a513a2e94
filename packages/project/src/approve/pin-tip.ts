import { posix } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { firstNames } from "@mission-ledger/core/limits";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { CommandOf } from "@mission-ledger/core/schema/commands";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import type { Baseline } from "@mission-ledger/core/state";
import { listed } from "@mission-ledger/core/words";
import { requireCommit, withFilesAt } from "@mission-ledger/git/checkouts/cache";
import { committedFiles } from "@mission-ledger/git/committed-files";
import { busyProblem, obstacleAt } from "@mission-ledger/git/land";
import { checkPins, pinFiles } from "@mission-ledger/git/pins";
import { DETACHED, Repository } from "@mission-ledger/git/repository";
import { foldersAbove } from "@mission-ledger/system/paths";

// What commands other than a run need to know of the files of the tip.

type Pinned = Awaited<ReturnType<typeof pinFiles>>;

/**
 * Pins the protected files as the branch's tip has them, and says which differ from the last baseline's. Throws a
 * `RefusalError` if the person is looking at other versions of them.
 */
export async function pinTip(
  root: string,
  mission: ApprovedMission,
  baseline: Baseline | null,
): Promise<{ pinning: Pinned; changedPins: string[] }> {
  const repository = new Repository(root);
  const branch = await repository.missionBranch();
  const elsewhere = branch !== (await repository.currentBranch()) && (await obstacleAt(repository, branch));
  if (elsewhere) throw new RefusalError(busyProblem(elsewhere));
  const atHome = await pinFiles(root, mission);
  const tip = mission.protect.length + (baseline?.protect.length ?? 0) > 0 && (await repository.commitAt(DETACHED));
  const found = tip
    ? await withFilesAt(repository, tip, async (directory) => ({
        pinning: await pinFiles(directory, mission),
        changedPins: baseline ? checkPins(directory, baseline).changed : [],
      }))
    : { pinning: { ...atHome, pins: {} } as Pinned, changedPins: [] };

  const { pins } = found.pinning;
  const differing = Object.keys({ ...pins, ...atHome.pins }).filter((path) => pins[path] !== atHome.pins[path]);
  // The rest differ by the person's own settings: they are ignored, or outside a sparse checkout.
  const uncommitted = new Set(differing.length > 0 ? await repository.uncommitted() : []);
  const dirty = differing.filter((path) => {
    const fromTop = posix.join(repository.prefix, path);
    return [fromTop, ...foldersAbove(fromTop)].some((one) => uncommitted.has(one));
  });
  if (dirty.length === 0) return found;
  const message = `Pins come from the commit, and protected files have uncommitted changes: ${listed(dirty)}. Commit or stash them first.`;
  throw new RefusalError(problem("dirty-tree", message, "git status"));
}

/** What results from elsewhere are taken to be results of. */
export async function evidenceOfTip(root: string, state: ApprovedState): Promise<CommandOf<"assess">> {
  const { baseline, approval, seen } = state;
  const repository = new Repository(root);
  const commit = await requireCommit(repository, await repository.missionBranch());
  const { changed } = await withFilesAt(repository, commit, async (directory) => checkPins(directory, baseline));
  const tree = await committedFiles(repository, commit, approval.mission);
  return { type: "assess", baseline: baseline.id, seen, changedPins: firstNames(changed), tree, commit };
}
