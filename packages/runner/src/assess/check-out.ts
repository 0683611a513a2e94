import { RefusalError } from "@mission-ledger/core/problem";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import type { Watch } from "@mission-ledger/engine/workspace";
import type { MeasureContext } from "@mission-ledger/measure/site";
import type { Home } from "@mission-ledger/project/home/home";
import { gitTop } from "@mission-ledger/system/git";
/** For a measurement in the mission's own folder, which has no checkouts of its own to lend. */
export function checkOutFrom(
  { root }: Home,
  mission: ApprovedMission,
  { signal, tell }: Watch,
): MeasureContext["checkOut"] {
  return async (commit, use) => {
    if (gitTop(root) === undefined) return;
    const { lendCheckout } = await import("@mission-ledger/git/checkouts/cache");
    await lendCheckout(root, { mission, commit, signal, tell }, use).catch((error: unknown) => {
      if (!(error instanceof RefusalError)) throw error;
    });
  };
}
