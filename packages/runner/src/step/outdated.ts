import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { MissionState } from "@mission-ledger/core/state";
import { changedBetween, type Fingerprint, fingerprint, pathOfRow } from "@mission-ledger/git/working-files";
import type { Home } from "@mission-ledger/project/home/home";
import { ifExists } from "@mission-ledger/system/files";
import { checkoutOf } from "@mission-ledger/system/git";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import type { HandoutCounts } from "./handouts.ts";

// Where the folder is measured as it is, a check that writes files outdates its own report, and a loop would never end.

const MEASURED = "measured-files";

interface MeasuredFiles extends Fingerprint {
  /** When the last check ended, by the system's clock. */
  endedAt: number;
}

export interface TreeLook {
  tree: string | undefined;
  files: string[];
  counts: HandoutCounts;
}

/** A report holds only the fingerprint. Its rows are kept here, to name the files that outdate it. */
export function keepMeasuredFiles(local: LocalFolder, measured: Fingerprint): void {
  local.cache(MEASURED, { ...measured, endedAt: Date.now() } satisfies MeasuredFiles);
}

/** Fingerprints the files, and counts the newest report as outdated if they differ from it. */
export async function lookAtTree(home: Home, state: MissionState, counts: HandoutCounts): Promise<TreeLook> {
  const { root, local } = home;
  const now = await fingerprint(root, state.baseline);
  const { report } = state;
  if (!now || !report || now.tree === report.tree)
    return { tree: now?.tree, files: [], counts: { ...counts, outdated: 0 } };

  const kept = local.cached<MeasuredFiles>(MEASURED);
  const measured = kept?.tree === report.tree ? kept : undefined;
  const files = measured ? changedBetween(measured.rows, now.rows) : [];
  const isNewReport = counts.outdatedReport !== report.id;
  const hasSettled =
    !isNewReport && measured !== undefined && isSettled((await checkoutOf(root)) ?? root, measured, now, counts.tree);
  const outdated = hasSettled ? 0 : counts.outdated + Number(isNewReport);
  return { tree: now.tree, files, counts: { ...counts, outdated, outdatedReport: report.id, tree: now.tree } };
}

/** Whether measuring again has a chance: the files that changed are now ignored or gone, or have stopped changing. */
function isSettled(top: string, measured: MeasuredFiles, now: Fingerprint, lastLook: string | undefined): boolean {
  const listed = new Set(now.rows.map(pathOfRow));
  const changed = changedBetween(measured.rows, now.rows).filter(
    (path) => listed.has(path) && !path.endsWith(".gitignore"),
  );
  if (changed.length === 0) return now.tree !== lastLook;
  // What a check writes is still only between measurements, however long one waits.
  const isWrittenByChecks = (path: string): boolean =>
    (ifExists(() => lstatSync(join(top, path)))?.mtimeMs ?? 0) <= measured.endedAt + 1;
  return now.tree === lastLook && !changed.some(isWrittenByChecks);
}
