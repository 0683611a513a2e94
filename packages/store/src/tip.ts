import { foldOrder, type Position } from "@mission-ledger/core/event";

export interface Link extends Required<Position> {
  prev: string[];
}

/** All that must be remembered of a ledger's shape in order to add to it. */
export interface Tip {
  /** The last event in fold order. It has no child yet, so it is a head. */
  last: Required<Position> | undefined;
  /** The `seq` of each other head, by its hash. There is none, except between a merge and the next append. */
  otherHeads: Map<string, number>;
  events: number;
}

export function emptyTip(): Tip {
  return { last: undefined, otherHeads: new Map(), events: 0 };
}

export function copyTip({ last, otherHeads, events }: Tip): Tip {
  return { last, otherHeads: otherHeads.size === 0 ? new Map() : new Map(otherHeads), events };
}

export function sortedHeads({ last, otherHeads }: Tip): string[] {
  if (last === undefined) return [];
  return otherHeads.size === 0 ? [last.hash] : [last.hash, ...otherHeads.keys()].sort();
}

export function comesAfter(tip: Pick<Tip, "last">, link: Link): boolean {
  return tip.last === undefined || foldOrder(tip.last, link) < 0;
}

/** The `seq` that an event's parents give it: NaN if one is neither a head nor among the `forks`. */
export function seqFromParents({ last, otherHeads }: Tip, link: Link, forks?: Map<string, number>): number {
  let highest = 0;
  for (const parent of link.prev) {
    const seq = parent === last?.hash ? last.seq : (otherHeads.get(parent) ?? forks?.get(parent));
    highest = Math.max(highest, seq ?? Number.NaN);
  }
  return highest + 1;
}

export function extend(tip: Tip, { seq, id, hash, prev }: Link): void {
  const { last, otherHeads } = tip;
  if (otherHeads.size > 0) for (const parent of prev) otherHeads.delete(parent);
  if (last && !prev.includes(last.hash)) otherHeads.set(last.hash, last.seq);
  tip.last = { seq, id, hash };
  tip.events += 1;
}
