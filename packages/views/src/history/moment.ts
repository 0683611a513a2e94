import type { LedgerEvent } from "@mission-ledger/core/event";
import { apply } from "@mission-ledger/core/reduce/apply";
import { initialState, type MissionState } from "@mission-ledger/core/state";
import { hasReached } from "@mission-ledger/core/time";

/** A place in a ledger: a `seq`, or a time in ISO form. */
export type Point = number | string;

/** The state at some point in the past. */
export interface Earlier {
  state: MissionState;
  /** The time of the last event in it. */
  ts: string | undefined;
  /** The hashes of what came later. */
  later: Set<string>;
}

export function beforeAnything(): Earlier {
  return { state: initialState(), ts: undefined, later: new Set() };
}

/** Clocks differ between branches, so what descends from a later event is later too, whatever its own time. */
export function foldUpTo(point: Point, earlier: Earlier, event: LedgerEvent): void {
  if (typeof point === "number" && event.seq > point) return;
  const isLater = typeof point === "string" && !hasReached(point, event.ts);
  if (isLater || event.prev.some((parent) => earlier.later.has(parent))) earlier.later.add(event.hash);
  else {
    apply(earlier.state, event);
    earlier.ts = event.ts;
  }
}

export function isSince(point: Point, { seq, ts }: LedgerEvent): boolean {
  return typeof point === "number" ? seq >= point : hasReached(ts, point);
}
