import type { LedgerEvent } from "@mission-ledger/core/event";
import { commitLedger, commitMissionFile, dirtyTreeProblem, noteLeftovers } from "@mission-ledger/workspace/commits";
import { mayHaveRun, onShift } from "@mission-ledger/workspace/on-shift";
import type { Watch } from "@mission-ledger/workspace/progress";
import { execSprint } from "@mission-ledger/workspace/sprint/exec";
import type { Workspace } from "@mission-ledger/workspace/workspace";

/** One sprint, for a loop of the caller's own. Unlike `run`, it goes ahead on a dirty tree, and then commits nothing. */
export async function execOne(workspace: Workspace, override: string[], watch: Watch): Promise<LedgerEvent[]> {
  // A folder with no mission is refused before anything is made in it.
  if (!mayHaveRun(workspace)) await workspace.approvedState();
  return onShift(workspace, watch, async (shift) => {
    const { mission } = (await workspace.approvedState()).approval;
    const wanted = mission.commit ? shift.checkout : undefined;
    const dirty = wanted && dirtyTreeProblem(shift, wanted);
    if (dirty) shift.warn(`This sprint will not be committed. ${dirty.message}`);
    const checkout = dirty ? undefined : wanted;
    if (checkout) commitMissionFile(shift, checkout);
    const { events } = await execSprint(shift, {
      start: { type: "startSprint" },
      override,
      commits: checkout !== undefined,
    });
    if (checkout) {
      commitLedger(shift, checkout, "the end of a sprint");
      noteLeftovers(shift, checkout);
    }
    return events;
  });
}
