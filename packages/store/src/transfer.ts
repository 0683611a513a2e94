import { problem, RefusalError } from "@mission-ledger/core/problem";
import { missionFormat } from "./mission-format.ts";
import { missionLedger } from "./mission-ledger.ts";
import { type LinkedLine, salvage } from "./salvage.ts";
import { memoryStore, refusalCounter, type Store } from "./store.ts";
import { emptyTip, extend, sortedHeads } from "./tip.ts";

/** Far below what one statement or one string can hold. Most ledgers fit in one append, and so arrive whole or not at all. */
const CHARACTERS_PER_APPEND = 32 * 1024 * 1024;

export interface Transferred {
  added: number;
  /** How many events the target holds now. */
  events: number;
  /** More than one means that each side had events of its own, which are now merged as git would merge them. */
  heads: string[];
}

/** Each event's line once, in fold order. Throws a `RefusalError` if the ledger is damaged. */
export async function checkedLines(store: Store, whose: string): Promise<{ lines: LinkedLine[]; cursor: string }> {
  const texts: string[] = [];
  const cursor = await store.read(undefined, (line) => texts.push(line));
  if (cursor === null) throw new Error("The store refused to read from the start.");
  const { kept, orphans, bad } = salvage(texts, missionFormat.readLine);
  if (orphans.length + bad.length === 0) return { lines: kept, cursor };
  // Only a replay knows the line's number.
  const damage = await missionLedger(memoryStore(texts)).read();
  throw new RefusalError(
    "code" in damage
      ? problem(damage.code, `In ${whose}: ${damage.message}`)
      : problem("ledger-damaged", `In ${whose}: The ledger is damaged.`),
  );
}

/** Adds the lines that the target lacks. It removes none, and a transfer that was cut short can be run again. */
export async function transfer(lines: LinkedLine[], target: Store, whose: string): Promise<Transferred> {
  const countRefusal = refusalCounter();
  for (let added = 0; ; ) {
    const { lines: held, cursor: start } = await checkedLines(target, whose);
    const hashes = new Set(held.map(({ hash }) => hash));
    const missing = lines.filter(({ hash }) => !hashes.has(hash));
    if (held.length > 0 && missing.length === lines.length) {
      throw new RefusalError(problem("other-mission", `There is another mission in ${whose}: they share no event.`));
    }
    const tip = emptyTip();
    for (const line of held) extend(tip, line);
    let cursor: string | null = start;
    for (const batch of batches(missing)) {
      const expectedHeads = sortedHeads(tip);
      for (const line of batch) extend(tip, line);
      const texts = batch.map(({ text }) => text);
      cursor = await target.append({ lines: texts, cursor, expectedHeads, heads: sortedHeads(tip) });
      if (cursor === null) break;
      added += batch.length;
    }
    if (cursor !== null) return { added, events: tip.events, heads: sortedHeads(tip) };
    countRefusal(start);
  }
}

function* batches(lines: LinkedLine[]): Generator<LinkedLine[]> {
  let [from, size] = [0, 0];
  for (const [index, { text }] of lines.entries()) {
    size += text.length;
    if (size < CHARACTERS_PER_APPEND && index < lines.length - 1) continue;
    yield lines.slice(from, index + 1);
    [from, size] = [index + 1, 0];
  }
}
