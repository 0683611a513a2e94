import type { MissionEvent } from "@mission-ledger/core/event";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";

interface Starts {
  /** The commit at which the mission began. */
  mission?: string | undefined;
  /** The commit at which the newest baseline was set. */
  baseline?: string | undefined;
  /** The id of the mission's first baseline. */
  firstBaseline?: string | undefined;
}

/** A baseline that a program set names no commit, so its first report's stands in. */
export function startsOf(ledger: MissionLedger): Promise<Starts> {
  return ledger.history<Starts>({
    start: () => ({}),
    add(starts: Starts, event: MissionEvent): void {
      if (event.type === "baseline.set") starts.baseline = event.data.commit;
      if (event.type === "baseline.set") starts.firstBaseline ??= event.id;
      if (event.type === "state.assessed") starts.baseline ??= event.data.commit;
      starts.mission ??= starts.baseline;
    },
  });
}
