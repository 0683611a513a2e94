// A whole history read with no snapshot, each time in a new process.
import { ledgerOf, mergedLedgerOf } from "./support/ledgers.mjs";
import { EVENTS, MOST_MB, timeReplays } from "./support/replays.mjs";
import { amountRow, ratioRow } from "./support/table.mjs";

export default async function replay() {
  const { floor, chain, merged } = await timeReplays({
    floor: ["parse", await ledgerOf(EVENTS)],
    chain: ["ledger", await ledgerOf(EVENTS)],
    // Two branches' events share their numbers.
    merged: ["ledger", await mergedLedgerOf(EVENTS), 0.9 * EVENTS],
  });
  const rows = [
    ratioRow("one chain", chain.ms, floor.ms, 3),
    ratioRow("after a merge", merged.ms, floor.ms, 3),
    amountRow("its peak memory", merged.megabytes, "MB", MOST_MB),
  ];
  return [{ title: "Cold replay, 100,000 events", floor: "read and `JSON.parse`", rows }];
}
