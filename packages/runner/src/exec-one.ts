import type { LedgerEvent } from "@mission-ledger/core/event";
import { commitLedger, commitMissionFile, dirtyTreeProblem, noteLeftovers } from "@mission-ledger/workspace/commits";
import type { Home } from "@mission-ledger/workspace/home";
import { mayHaveRun, onShift } from "@mission-ledger/workspace/on-shift";
import type { Watch } from "@mission-ledger/workspace/progress";
import { execSprint } from "@mission-ledger/workspace/sprint/exec";

/** One sprint, for a loop of the caller's own. Unlike `run`, it goes ahead on a dirty tree, and then commits nothing. */
export async function execOne(home: Home, override: string[], watch: Watch): Promise<LedgerEvent[]> {
  // A folder with no mission is refused before anything is made in it.
  if (!mayHaveRun(home)) await home.approvedState();
  return onShift(home, watch, async (lease) => {
    const { mission } = (await home.approvedState()).approval;
    const wanted = mission.commit ? lease.checkout : undefined;
    const dirty = wanted && dirtyTreeProblem(lease, wanted);
    if (dirty) lease.warn(`This sprint will not be committed. ${dirty.message}`);
    const checkout = dirty ? undefined : wanted;
    if (checkout) commitMissionFile(lease, checkout);
    const { events } = await execSprint(lease, {
      start: { type: "startSprint" },
      override,
      commits: checkout !== undefined,
    });
    if (checkout) {
      commitLedger(lease, checkout, "the end of a sprint");
      noteLeftovers(lease, checkout);
    }
    return events;
  });
}
