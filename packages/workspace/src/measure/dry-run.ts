import { relative } from "node:path";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { listed } from "@mission-ledger/core/words";
import { changedBetween, fingerprint } from "../fingerprint.ts";
import type { Home } from "../home.ts";
import { loadMissionFile } from "../mission-file/load.ts";
import { checkPins, pinFiles } from "../pins.ts";
import type { Watch } from "../progress.ts";
import { afterDryRun, missionWarnings } from "../warnings.ts";
import { logFolder, logPath } from "./check-log.ts";
import { hasCommand, measureCriteria } from "./criteria.ts";

export interface DryRun {
  results: (Reading & { target?: string | undefined; ms: number; log: string })[];
  warnings: string[];
}

const COUNTING_GREP =
  /\b(?:[ef]?grep|rg)\b[^|;&]*\s(?:-[a-zA-Z]*c[a-zA-Z]*|--count)(?:\s[^|;&]*|\s(?:[^|;&'"]|'[^']*'|"[^"]*")*)?$/;
const SHELL_COULD_NOT_RUN = /exit 12[67]\b/;

/** Measures the mission file as it stands, approved or not, and looks for what would spoil a night. It appends nothing. */
export async function dryRun(home: Home, { signal, tell }: Watch): Promise<DryRun> {
  const { root } = home;
  const { mission } = loadMissionFile(root);
  const pinning = await pinFiles(root, mission);
  const logs = logFolder(home, "dry-run");
  const run: DryRun = { results: [], warnings: missionWarnings(root, mission, pinning) };
  let files = fingerprint(root, null)?.rows ?? [];
  let changedPins: string[] = [];
  for (const criterion of mission.criteria.filter(hasCommand)) {
    const began = performance.now();
    const [reading] = (await measureCriteria([criterion], { directory: root, logs, signal, tell })).readings;
    if (!reading || signal.aborted) break;
    const ms = Math.round(performance.now() - began);
    run.results.push({ ...reading, target: criterion.target, ms, log: relative(root, logPath(logs, criterion.id)) });

    const [filesBefore, pinsBefore] = [files, changedPins];
    files = fingerprint(root, null)?.rows ?? [];
    changedPins = checkPins(root, pinning).changed;
    const effects = {
      left: changedBetween(filesBefore, files),
      unpinned: changedPins.filter((path) => !pinsBefore.includes(path)),
    };
    run.warnings.push(...traps(criterion, reading, effects).map((trap) => `${criterion.id} ${trap}`));
  }
  const allPass = run.results.filter(({ passed }) => passed).length === mission.criteria.length;
  run.warnings.push(...afterDryRun(home.local, mission.criteria, allPass));
  return run;
}

function traps(
  { measure, count }: Criterion,
  reading: Reading,
  { left, unpinned }: Record<"left" | "unpinned", string[]>,
): string[] {
  return [
    left.length > 0 &&
      `leaves unignored files changed, which outdates its own report: ${listed(left)}. Add them to .gitignore.`,
    unpinned.length > 0 && `changes protected files, which voids every report: ${listed(unpinned)}.`,
    COUNTING_GREP.test(measure?.trim() ?? "") &&
      "ends in grep -c, which exits 1 exactly when the count reaches zero, so it can never pass. Drop the grep and use `count`.",
    count !== undefined &&
      /(^|\|)\s*(?:git )?(?:[ef]?grep|rg)\b[^|;&]*$/.test(measure ?? "") &&
      "ends in grep, which exits 1 when nothing matches, and that reads as a crash. End it with `|| test $? = 1`.",
    SHELL_COULD_NOT_RUN.test(reading.cause ?? "") && "names a program that the shell can't find or run.",
    reading.flaky === true && "failed and then passed, so it is flaky.",
  ].filter((trap) => trap !== false);
}
