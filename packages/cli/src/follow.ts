import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Replayed } from "@mission-ledger/store/format";
import { missionFormat } from "@mission-ledger/store/mission-format";
import type { Store } from "@mission-ledger/store/store";
import { emptyHistory, type History, record } from "@mission-ledger/views/history/history";
import type { ReadSource } from "./read-source.ts";

/** Keeps a history up to date with a ledger that is growing. */
export class Follower {
  readonly #store: Store;
  readonly #given = new Set<string>();
  #known: Replayed<History> | undefined;

  constructor({ store }: ReadSource) {
    this.#store = store;
  }

  /** Gives each event once, those already there first. */
  async poll(): Promise<{ history: History; events: LedgerEvent[] }> {
    let known = this.#known;
    const added = known && (await missionFormat.eventsAfter(this.#store, known));
    if (known && added) {
      for (const event of added.value) record(known.value, event);
      known = { ...added, value: known.value };
    } else {
      // At the start, or once a merge or a checkout has rewritten the file.
      known = await missionFormat.replay(this.#store, { start: emptyHistory, add: record });
    }
    this.#known = known;
    const events = (added ? added.value : known.value.events).filter(({ hash }) => !this.#given.has(hash));
    for (const { hash } of events) this.#given.add(hash);
    return { history: known.value, events };
  }
}
