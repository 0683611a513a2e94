// A ledger of a million events. Writing it takes some minutes, once.
import { commandsAt } from "./commands.mjs";
import { ledgerOf } from "./support/ledgers.mjs";
import { EVENTS, MOST_MB, timeReplays } from "./support/replays.mjs";
import { amountRow, ratioRow } from "./support/table.mjs";

const MILLION = 10 * EVENTS;
/** A SHA-256, as bytes. */
const HASH_BYTES = 32;

export default async function million() {
  const cases = { tenth: ["ledger", await ledgerOf(EVENTS)], whole: ["ledger", await ledgerOf(MILLION), MILLION] };
  const { tenth, whole } = await timeReplays(cases, 3);
  const rows = [
    ratioRow("one chain", whole.ms, tenth.ms, 11),
    amountRow("its peak memory", whole.megabytes, "MB", MOST_MB + (MILLION * HASH_BYTES) / 1e6),
  ];
  return [await commandsAt(MILLION), { title: "Cold replay, 1,000,000 events", floor: "that of 100,000", rows }];
}
