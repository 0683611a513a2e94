import type { Position } from "@mission-ledger/core/event";
import { fromCheckedJson, toCheckedJson } from "@mission-ledger/system/local-folder";
import type { Replayed } from "./replay.ts";

interface Snapshot<State> {
  kind: string;
  cursor: string;
  heads: [string, number][];
  last: Position | undefined;
  events: number;
  state: State;
}

export function writeSnapshot<State>(
  kind: string,
  { value, cursor, tip: { heads, last, events } }: Replayed<State>,
): string {
  const position = last && { seq: last.seq, id: last.id, hash: last.hash };
  return toCheckedJson({
    kind,
    cursor,
    heads: [...heads],
    last: position,
    events,
    state: value,
  } satisfies Snapshot<State>);
}

/** The store has the last word: it refuses the cursor if the lines before it have changed. */
export function readSnapshot<State>(kind: string, text: string | undefined): Replayed<State> | undefined {
  const snapshot = fromCheckedJson<Snapshot<State>>(text);
  if (snapshot?.kind !== kind) return undefined;
  const { state, cursor, heads, last, events } = snapshot;
  return { value: state, cursor, tip: { heads: new Map(heads), last, events } };
}
