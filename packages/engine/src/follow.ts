// A follower remembers where in the store it stopped, and reads on from there. If what it finds doesn't simply continue
// the chain, as after a merge or a checkout, it reads the whole ledger again, and tells by their hashes which events it
// has not yet given.

import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Folding, Replayed } from "@mission-ledger/store/format";
import { missionFormat } from "@mission-ledger/store/mission-format";
import type { Store } from "@mission-ledger/store/store";
import { pauseToward } from "@mission-ledger/system/pause";
import type { Source } from "./source.ts";

/** Keeps a fold up to date with a ledger that is growing. */
export class Follower<Value> {
  readonly #store: Store;
  readonly #folding: Folding<Value, LedgerEvent>;
  readonly #after: number;
  readonly #given = new Set<string>();
  #known: Replayed<Value> | undefined;

  constructor(store: Store, folding: Folding<Value, LedgerEvent>, after = 0, from?: Replayed<Value>) {
    this.#store = store;
    this.#folding = folding;
    this.#after = after;
    this.#known = from;
  }

  /** Gives each event after the `seq` once, those already there first. */
  async poll(): Promise<{ value: Value; events: LedgerEvent[] }> {
    const read = (await this.#readOn()) ?? (await this.#readAll());
    const { value, events } = read.value;
    this.#known = { ...read, value };
    for (const { hash } of events) this.#given.add(hash);
    return { value, events };
  }

  async #readOn(): Promise<Replayed<Polled<Value>> | undefined> {
    const known = this.#known;
    const added = known && (await missionFormat.eventsAfter(this.#store, known));
    if (!known || !added) return undefined;
    const polled: Polled<Value> = { value: known.value, events: [] };
    for (const event of added.value) this.#add(polled, event);
    return { ...added, value: polled };
  }

  #readAll(): Promise<Replayed<Polled<Value>>> {
    return missionFormat.replay<Polled<Value>>(this.#store, {
      start: () => ({ value: this.#folding.start(), events: [] }),
      add: (polled, event) => this.#add(polled, event),
    });
  }

  #add({ value, events }: Polled<Value>, event: LedgerEvent): void {
    this.#folding.add(value, event);
    if (event.seq > this.#after && !this.#given.has(event.hash)) events.push(event);
  }
}

interface Polled<Value> {
  value: Value;
  events: LedgerEvent[];
}

export async function eventsAfter(source: Source, after: number | undefined): Promise<LedgerEvent[]> {
  return (await (await followerAfter(source, after)).poll()).events;
}

export async function* follow(
  source: Source,
  after: number | undefined,
  signal: AbortSignal | undefined,
): AsyncGenerator<LedgerEvent, void> {
  const follower = await followerAfter(source, after);
  while (!signal?.aborted) {
    const { events } = await follower.poll();
    for (const event of events) {
      if (signal?.aborted) return;
      yield event;
    }
    if (events.length === 0) await pauseToward(undefined, source.now(), signal);
  }
}

async function followerAfter({ store, ledger }: Source, after = 0): Promise<Follower<undefined>> {
  if (!Number.isSafeInteger(after) || after < 0)
    throw new TypeError(`after takes the seq of an event, or 0 for all of them, not ${String(after)}.`);
  const from = after > 0 ? await ledger.markBefore(after) : undefined;
  return new Follower(store, { start: () => undefined, add: () => undefined }, after, from);
}
