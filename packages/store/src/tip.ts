import { foldOrder, type Position } from "@mission-ledger/core/event";

export interface Link extends Position {
  hash: string;
  prev: string[];
}

/** All that must be remembered of a ledger's shape in order to add to it. */
export interface Tip {
  /** The `seq` of each head, by its hash. */
  heads: Map<string, number>;
  /** The last event in fold order. */
  last: Position | undefined;
  events: number;
}

export function emptyTip(): Tip {
  return { heads: new Map(), last: undefined, events: 0 };
}

export function copyTip(tip: Tip): Tip {
  return { heads: new Map(tip.heads), last: tip.last, events: tip.events };
}

export function sortedHeads(tip: Tip): string[] {
  return [...tip.heads.keys()].sort();
}

export function comesAfter(tip: Pick<Tip, "last">, link: Link): boolean {
  return tip.last === undefined || foldOrder(tip.last, link) < 0;
}

/** The `seq` that an event's parents give it: NaN if one is neither a head nor among the `others`. */
export function seqFromParents(tip: Tip, link: Link, others?: Map<string, number>): number {
  let highest = 0;
  for (const parent of link.prev)
    highest = Math.max(highest, tip.heads.get(parent) ?? others?.get(parent) ?? Number.NaN);
  return highest + 1;
}

export function extend(tip: Tip, link: Link): void {
  // A long-lived Map that is emptied at every event leaves garbage that only a full collection frees.
  if (tip.heads.size === 1 && link.prev.some((parent) => tip.heads.has(parent))) tip.heads = new Map();
  else for (const parent of link.prev) tip.heads.delete(parent);
  tip.heads.set(link.hash, link.seq);
  tip.last = link;
  tip.events += 1;
}
