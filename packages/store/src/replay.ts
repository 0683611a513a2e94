import { type Chained, foldOrder, type Unchained } from "@mission-ledger/core/event";
import { BadLine, type Damage } from "./damage.ts";
import type { LineReader } from "./line.ts";
import type { Store } from "./store.ts";
import { comesAfter, copyTip, emptyTip, extend, seqFromParents, type Tip } from "./tip.ts";

/** A fold that changes its value in place. It may be started twice. */
export interface Folding<Value, Event> {
  start(): Value;
  add(value: Value, event: Event): void;
}

/** A fold's result, and how far into the ledger it reaches. */
export interface Replayed<Value> {
  value: Value;
  tip: Tip;
  cursor: string;
}

export interface Source<Event extends Unchained> {
  store: Store;
  readLine: LineReader<Event>;
}

interface Numbered<Event> {
  event: Event;
  line: number;
}

/** What a first pass learns of a ledger that is not one chain in line order. */
interface Tangle<Event> {
  /** The lines that belong before one that precedes them. */
  late: Numbered<Event>[];
  /** The parents that may no longer be heads when their children's turn comes. */
  forks: Set<string>;
  lastLine: number;
  /** Where the other lines lead. */
  inOrder: Tip;
}

/**
 * Checks and folds a whole ledger, streaming. One chain takes one pass and constant memory. After a merge it takes a
 * second, and memory for the lines that are out of order.
 */
export async function replay<Value, Event extends Unchained>(
  source: Source<Event>,
  folding: Folding<Value, Chained<Event>>,
): Promise<Replayed<Value> | Damage> {
  const value = folding.start();
  const tip = emptyTip();
  const tangle: Tangle<Chained<Event>> = { late: [], forks: new Set(), lastLine: 0, inOrder: tip };
  let isOneChain = true;
  const cursor = await scan(source, undefined, (event, line) => {
    tangle.lastLine = line;
    const isLate = !comesAfter(tip, event);
    if (isLate || seqFromParents(tip, event) !== event.seq) {
      isOneChain = false;
      for (const parent of event.prev) tangle.forks.add(parent);
    }
    if (isLate) tangle.late.push({ event, line });
    else extend(tip, event);
    if (isOneChain) folding.add(value, event);
  });
  if (cursor === null) throw new Error("The store refused to read from the start.");
  if (typeof cursor !== "string") return cursor;
  return isOneChain ? { value, tip, cursor } : untangle(source, folding, tangle, cursor);
}

/** Folds on from an earlier result, which it leaves unchanged. Gives undefined unless the new lines simply continue its chain. */
export async function replayFrom<Value, Event extends Unchained>(
  source: Source<Event>,
  add: Folding<Value, Chained<Event>>["add"],
  from: Replayed<Value>,
): Promise<Replayed<Value> | undefined> {
  const tip = copyTip(from.tip);
  let value: Value | undefined;
  const cursor = await scan(source, from.cursor, (event) => {
    if (!comesAfter(tip, event) || seqFromParents(tip, event) !== event.seq)
      throw new BadLine("it does not continue the chain");
    extend(tip, event);
    value ??= structuredClone(from.value);
    add(value, event);
  });
  return typeof cursor === "string" ? { value: value ?? from.value, tip, cursor } : undefined;
}

async function untangle<Value, Event extends Unchained>(
  source: Source<Event>,
  folding: Folding<Value, Chained<Event>>,
  { late, forks, lastLine, inOrder: firstPass }: Tangle<Chained<Event>>,
  cursor: string,
): Promise<Replayed<Value> | Damage> {
  const value = folding.start();
  const tip = emptyTip();
  const forkSeqs = new Map<string, number>();
  let misfit: Numbered<Chained<Event>> | undefined;
  const take = ({ event, line }: Numbered<Chained<Event>>): void => {
    if (!comesAfter(tip, event)) return;
    if (forks.has(event.hash)) forkSeqs.set(event.hash, event.seq);
    if (!misfit && seqFromParents(tip, event, forkSeqs) !== event.seq) misfit = { event, line };
    if (misfit) return;
    extend(tip, event);
    folding.add(value, event);
  };

  late.sort((one, other) => foldOrder(other.event, one.event));
  const takeLateBefore = (event: Chained<Event>): void => {
    for (let next = late.at(-1); next && foldOrder(next.event, event) < 0; next = late.at(-1)) {
      take(next);
      late.pop();
    }
  };
  const inOrder: Pick<Tip, "last" | "events"> = { last: undefined, events: 0 };
  const isUnchanged = await rescan<Event>(source.store, { cursor, lastLine }, (event, line) => {
    if (!comesAfter(inOrder, event)) return;
    inOrder.last = event;
    inOrder.events += 1;
    takeLateBefore(event);
    take({ event, line });
  });
  // Git may have put another file there between the passes, and the cursor is the first one's.
  if (!isUnchanged || inOrder.events !== firstPass.events || inOrder.last?.hash !== firstPass.last?.hash)
    return replay(source, folding);
  if (!misfit) return { value, tip, cursor };

  // Only now is it known whether the parent is missing or merely sorts after its child.
  const seq = seqFromParents(tip, misfit.event, forkSeqs);
  const cause = Number.isNaN(seq)
    ? "a parent of its event is missing"
    : `its seq is ${misfit.event.seq}, and its parents make it ${seq}`;
  return new BadLine(cause).at(misfit.line);
}

/** Goes again through lines that have been checked, only parsing them. Says whether they were still those lines. */
async function rescan<Event extends Unchained>(
  store: Store,
  { cursor, lastLine }: { cursor: string; lastLine: number },
  visit: (event: Chained<Event>, line: number) => void,
): Promise<boolean> {
  const isUnchanged = async (): Promise<boolean> => (await store.read(cursor, () => undefined)) !== null;
  let line = 0;
  try {
    await store.read(undefined, (text) => {
      // Lines that were appended since the first pass wait for the next read.
      const json = ++line > lastLine ? "" : text.trim();
      if (json !== "") visit(JSON.parse(json), line);
    });
  } catch (error) {
    if (await isUnchanged()) throw error;
    return false;
  }
  return isUnchanged();
}

async function scan<Event extends Unchained>(
  { store, readLine }: Source<Event>,
  cursor: string | undefined,
  visit: (event: Chained<Event>, line: number) => void,
): Promise<string | null | Damage> {
  let line = 0;
  try {
    return await store.read(cursor, (text) => {
      line += 1;
      const event = readLine(text);
      if (event) visit(event, line);
    });
  } catch (error) {
    if (error instanceof BadLine) return error.at(line);
    throw error;
  }
}
