import type { ApprovedState } from "@mission-ledger/core/approval";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { apply } from "@mission-ledger/core/reduce/apply";
import { isSame } from "@mission-ledger/core/same";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import { initialState, type MissionState } from "@mission-ledger/core/state";
import type { Watch } from "@mission-ledger/engine/workspace";
import type { Home } from "@mission-ledger/project/home/home";
import { loadMissionFile } from "@mission-ledger/project/mission-file/load";
import { compareWithReport, type Recheck } from "@mission-ledger/views/audit/recheck";
import { measureAgain } from "./again.ts";

/** Measures the mission again, and appends nothing. Throws the signal's reason if it was interrupted. */
export async function recheck(home: Home, events: LedgerEvent[], watch: Watch): Promise<Recheck> {
  // Not the snapshot, which a pull request could bring with it.
  const state = initialState();
  for (const event of events) apply(state, event);
  const { mission } = loadMissionFile(home.missionFolder);
  requireReviewed(mission, state);
  const { readings, changedPins } = await measureAgain(home, state, mission, watch);
  watch.signal.throwIfAborted();
  return compareWithReport(state.report?.results ?? [], readings, changedPins);
}

/** A reviewer reads mission.yaml, not the ledger, so only the commands that stand there are run. */
function requireReviewed({ criteria, protect }: ApprovedMission, state: MissionState): asserts state is ApprovedState {
  const { baseline } = state;
  if (baseline && isSame([criteria, protect], [baseline.criteria, baseline.protect])) return;
  throw new RefusalError(
    problem("unapproved", "The criteria or protected paths in mission.yaml are not those of the ledger's baseline."),
  );
}
