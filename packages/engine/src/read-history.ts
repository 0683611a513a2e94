import { tick } from "@mission-ledger/tick/tick";
import { emptyHistory, type History, record } from "@mission-ledger/views/history/history";
import { beforeAnything, foldUpTo, type Point } from "@mission-ledger/views/history/moment";
import { type Status, status } from "@mission-ledger/views/status";
import { Follower } from "./follow.ts";
import type { Source } from "./source.ts";

const HISTORY = { start: emptyHistory, add: record };

/** Throws a `RefusalError` if the ledger is damaged. */
export function readHistory({ ledger }: Source): Promise<History> {
  return ledger.history(HISTORY);
}

export function followHistory({ store }: Source): Follower<History> {
  return new Follower(store, HISTORY);
}

/** From the ledger alone: today's files and mission.yaml say nothing of an earlier moment. */
export async function statusAt(source: Source, point: Point): Promise<Status & { at: string }> {
  const { state, ts } = await source.ledger.history({
    start: beforeAnything,
    add: (earlier, event) => foldUpTo(point, earlier, event),
  });
  const now = typeof point === "string" ? point : (ts ?? source.now());
  return { ...status(state, tick(state, { now })), at: now };
}
