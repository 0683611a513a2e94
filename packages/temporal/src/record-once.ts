import { decide } from "@mission-ledger/core/decide";
import { accept } from "@mission-ledger/core/gates/gate";
import { emptyPast, remember } from "@mission-ledger/core/past";
import type { Problem } from "@mission-ledger/core/problem";
import type { Command } from "@mission-ledger/core/schema/commands";
import { maskCommand } from "@mission-ledger/engine/execute";
import { idMaker } from "@mission-ledger/store/ids";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import { now } from "./attempt.ts";

const ULID_TIME_LENGTH = 10;

/**
 * A second approval would start the budget again, and a second lift free what its author never saw. So the ids of a
 * person's events are drawn from the activity's key, and a try that finds the first of them appends nothing.
 */
export async function recordOnce(ledger: MissionLedger, key: string, command: Command): Promise<Problem[]> {
  const ids = (time: string): (() => string) => idMaker(time, 0, key);
  const mark = ids(now())().slice(ULID_TIME_LENGTH);
  const result = await ledger.transact(async (state) => {
    const { past, isRecorded } = await ledger.history({
      start: () => ({ past: emptyPast(), isRecorded: false }),
      add(seen, event): void {
        remember(seen.past, event);
        seen.isRecorded ||= event.id.endsWith(mark);
      },
    });
    const time = now();
    return isRecorded ? accept() : decide(state, maskCommand(command), { now: time, newId: ids(time), past });
  });
  return result.ok ? [] : result.problems;
}
