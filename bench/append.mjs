// A night's steps through the library, each durable before the next.
import { memoryStore } from "../dist/lib/index.js";
import { timeAppends } from "./support/appends.mjs";
import { nights } from "./support/nights.mjs";
import { ratioRow } from "./support/table.mjs";

export default async function append() {
  const ms = await timeAppends({ memory: await nights(memoryStore()) });
  const rows = [
    ratioRow("a bare write and fsync", ms.floor, ms.floor),
    ratioRow("`tick` and `execute`, to a file", ms.ledger, ms.floor, 2),
    ratioRow("the same in memory", ms.memory, ms.floor),
  ];
  return [{ title: "Durable appends, for each event", floor: "write and fsync", rows }];
}
