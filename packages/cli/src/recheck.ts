import { apply } from "@mission-ledger/core/apply";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { type Baseline, initialState, type MissionState } from "@mission-ledger/core/state";
import { compareWithReport, type Recheck } from "@mission-ledger/views/audit/recheck";
import type { Home } from "@mission-ledger/workspace/home";
import { logFolder } from "@mission-ledger/workspace/measure/check-log";
import { measureCriteria } from "@mission-ledger/workspace/measure/criteria";
import { loadMissionFile } from "@mission-ledger/workspace/mission-file/load";
import { checkPins } from "@mission-ledger/workspace/pins";
import stringify from "fast-json-stable-stringify";
import type { Call } from "./call.ts";
import { homeOf } from "./home.ts";
import type { ReadSource } from "./read-source.ts";
import { interruptedExit, watchSignals } from "./watch.ts";

/** Measures this folder again, and appends nothing. Gives an exit status if it was interrupted. */
export async function recheck(call: Call, source: ReadSource, events: LedgerEvent[]): Promise<Recheck | number> {
  const home = source.home ?? homeOf(call);
  const { root } = home;
  // Not the snapshot, which a pull request could bring with it.
  const state = initialState();
  for (const event of events) apply(state, event);
  const baseline = reviewedBaseline(home, state);
  const watch = watchSignals();
  const changedBefore = checkPins(root, baseline).changed;
  const site = { directory: root, logs: logFolder(home, "dry-run"), signal: watch.signal, tell: (): void => undefined };
  const { readings } = await measureCriteria(baseline.criteria, site);
  const exit = interruptedExit(watch);
  if (exit) return exit;
  const changedPins = [...new Set([...changedBefore, ...checkPins(root, baseline).changed])];
  return compareWithReport(state.report?.results ?? [], readings, changedPins);
}

/** A reviewer reads mission.yaml, not the ledger, so only the commands that stand there are run. */
function reviewedBaseline({ root }: Home, { baseline }: MissionState): Baseline {
  const { criteria, protect } = loadMissionFile(root).mission;
  if (baseline && stringify([criteria, protect]) === stringify([baseline.criteria, baseline.protect])) return baseline;
  throw new RefusalError(
    problem("unapproved", "The criteria or protected paths in mission.yaml are not those of the ledger's baseline."),
  );
}
