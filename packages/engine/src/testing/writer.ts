import { ok } from "node:assert/strict";
import { eventWriter } from "@mission-ledger/core/event";
import { idMaker } from "@mission-ledger/store/ids";
import { lineOf } from "@mission-ledger/store/line";
import type { Append, Store } from "@mission-ledger/store/store";

const NOW = "2027-01-01T00:00:00.000Z";

/** What one read gave. */
export interface Lines {
  lines: string[];
  cursor: string;
}

export async function linesAfter(store: Store, from?: string): Promise<Lines> {
  const lines: string[] = [];
  const cursor = await store.read(from, (line) => lines.push(line));
  ok(typeof cursor === "string", "read must resolve to a cursor while the lines before it are unchanged");
  return { lines, cursor };
}

/** A request for one real event for each of `data`, chained on from a whole ledger. */
export function requestAfter({ lines: before, cursor }: Lines, data: unknown[]): Append {
  const headsOf = (lines: string[]): string[] => lines.slice(-1).map((line) => JSON.parse(line).hash);
  const write = eventWriter(before.length, { now: NOW, newId: idMaker(NOW, before.length) });
  const expectedHeads = headsOf(before);
  const lines: string[] = [];
  for (const one of data) {
    const prev = lines.length > 0 ? headsOf(lines) : expectedHeads;
    lines.push(lineOf(write({ role: "supervisor" }, "x.check", one), prev).text);
  }
  return { lines, cursor, expectedHeads, heads: headsOf(lines) };
}

/** Appends to a store that nobody else is writing. Gives the whole ledger as it should now be. */
export async function add(store: Store, data: unknown[], known?: Lines): Promise<Lines> {
  const before = known ?? (await linesAfter(store));
  const request = requestAfter(before, data);
  const cursor = await store.append(request);
  ok(typeof cursor === "string", "append must resolve to a cursor when nobody else has written");
  return { lines: [...before.lines, ...request.lines], cursor };
}
