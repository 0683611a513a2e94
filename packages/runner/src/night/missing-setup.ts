import { readFileSync } from "node:fs";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { Measurement, Watch } from "@mission-ledger/engine/workspace";
import { lendCheckout } from "@mission-ledger/git/checkouts/cache";
import { committedFiles } from "@mission-ledger/git/committed-files";
import { MISSION_FILE } from "@mission-ledger/git/own-files";
import { Repository } from "@mission-ledger/git/repository";
import { DRY_RUN_LOGS, logPath } from "@mission-ledger/measure/check-log";
import { hasCommand, measureCriteria } from "@mission-ledger/measure/criteria";
import type { Home } from "@mission-ledger/project/home/home";

/**
 * A mission with no `setup` may have been measured in the person's folder, beside their `node_modules`. If a checkout of
 * the same files can't do what that report did, no agent can mend it. Throws a `RefusalError` that names the line to add.
 */
export async function requireSetup(
  home: Home,
  { report, baseline, approval: { mission } }: ApprovedState,
  { results }: Measurement,
  { signal, tell }: Watch,
): Promise<void> {
  if (mission.setup !== undefined || !report?.commit || report.supplied) return;
  const isLost = ({ id }: Criterion, readings: Reading[]): boolean => {
    const [before, now] = [report.results, readings].map((all) => all.find(({ criterion }) => criterion === id));
    return before?.value === undefined ? before?.passed === true && !now?.passed : now?.value === undefined;
  };
  const lost = baseline.criteria.filter((criterion) => hasCommand(criterion) && isLost(criterion, results));
  if (lost.length === 0) return;
  const files = await committedFiles(new Repository(home.root), report.commit, mission);
  // The report was made in a checkout too, or its commit is gone.
  if (files === undefined || files === report.tree) return;

  const { likelyCause, onlyAtHome } = await import("@mission-ledger/authoring/dry-run/only-at-home");
  const logs = home.local.place(DRY_RUN_LOGS);
  await lendCheckout(home.root, { mission, commit: report.commit, signal, tell }, async (lent) => {
    const { readings } = await measureCriteria(lost, { ...lent, logs, signal, tell });
    const criterion = lost.find((one) => isLost(one, readings));
    if (!criterion || signal.aborted) return;
    const output = readFileSync(logPath(logs, criterion.id), "utf8");
    const cause = await likelyCause(home.root, mission, { criterion, output }, await onlyAtHome(home.root, lent.top));
    const what = `${criterion.id} worked in the last report, and fails on the same files in a private checkout, since ${MISSION_FILE} has no \`setup\`.`;
    throw new RefusalError(problem("setup-failed", `${what} ${cause} Then approve it.`, "mission assess --dry-run"));
  });
}
