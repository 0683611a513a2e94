import type { Chained, Unchained } from "@mission-ledger/core/event";
import type { Decision } from "@mission-ledger/core/gates/gate";
import { refuse } from "@mission-ledger/core/problem";
import { deepCopy } from "@mission-ledger/core/updated";
import { fromCheckedJson, toCheckedJson } from "@mission-ledger/system/local-folder";
import type { Folding, Format, Replayed } from "./format.ts";
import { type Damage, damageIn, refusalCounter, type Store } from "./store.ts";
import { emptyTip, sortedHeads, type Tip } from "./tip.ts";

/** A kind of ledger: a mission's, or a session's. */
export interface LedgerKind<State, Event extends Unchained> {
  name: string;
  initial(): State;
  /** Not called while a snapshot covers the whole ledger and nothing is appended. */
  format(): Promise<Format<State, Event>>;
}

type Decide<State, Event extends Unchained> = (state: State) => Decision<Event> | Promise<Decision<Event>>;

/** Ends a read at its first line, when all that was asked is whether there is one. */
const HAS_NEW_LINES = Symbol("the store has new lines");

/** A reader that polls is seldom more appends behind than this. */
const MARKS_KEPT = 500;

/** One ledger in one store: its state, kept up to date, and the only way to add to it. */
export class Ledger<State, Event extends Unchained> {
  readonly #store: Store;
  readonly #kind: LedgerKind<State, Event>;
  readonly #snapshotEvery: number;
  /** The latest places at which the ledger has stood, oldest first. */
  readonly #marks: Replayed<undefined>[] = [];
  #format: Format<State, Event> | undefined;
  #known: Replayed<State> | undefined;
  #saved: Replayed<State> | undefined;
  #wroteUpTo: string | undefined;
  /** The last state that a caller was given to keep. Any newer one is changed in place, which saves copying it. */
  #given: State | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();

  /** With a `snapshotEvery` of 0 the snapshot is always current, which suits a process that does one thing. */
  constructor(store: Store, kind: LedgerKind<State, Event>, snapshotEvery: number) {
    this.#store = store;
    this.#kind = kind;
    this.#snapshotEvery = snapshotEvery;
  }

  /** Reads what is new. The state that it gives is never changed afterwards, and must not be. */
  read(): Promise<Replayed<State> | Damage> {
    return this.look((read) => {
      if (!("code" in read)) this.#given = read.value;
      return read;
    });
  }

  /** The same, for a function that keeps no part of the state. */
  look<Value>(at: (read: Replayed<State> | Damage) => Value): Promise<Value> {
    return this.#inTurn(() => this.#refresh().then(at, (error) => at(asDamage(error))));
  }

  /** Throws a `RefusalError` if the ledger is damaged. */
  state(): Promise<State> {
    return this.#inTurn(async () => {
      this.#given = (await this.#refresh()).value;
      return this.#given;
    });
  }

  /** Folds the whole history, checking every line. Throws a `RefusalError` if the ledger is damaged. */
  async history<Value>(folding: Folding<Value, Chained<Event>>): Promise<Value> {
    return (await (await this.#loadFormat()).replay(this.#store, folding)).value;
  }

  /** A place from which reading on gives every event after `seq`, if one is known. Throws as `state` does. */
  async markBefore(seq: number): Promise<Replayed<undefined> | undefined> {
    await this.state();
    return this.#marks.findLast(({ tip }) => (tip.last?.seq ?? 0) <= seq);
  }

  /**
   * Decides on the newest state, and appends only if nobody has meanwhile. If somebody has, it decides again.
   * Where `isPureAndCheap` says that `decide` may be called twice and keeps no part of the state, whoever wrote last
   * tries without reading first, and changes the state in place.
   */
  transact(
    decide: Decide<State, Event>,
    isPureAndCheap?: (state: State) => boolean,
  ): Promise<Decision<Chained<Event>>> {
    return this.#inTurn(async () => {
      if (this.#known && this.#known.cursor === this.#wroteUpTo && isPureAndCheap?.(this.#known.value)) {
        const hoped = await this.#attempt(this.#known, decide);
        // Only an append proves that the state was the newest.
        if (hoped?.ok && hoped.events.length > 0) return hoped;
      }
      const countRefusal = refusalCounter();
      for (;;) {
        const known = await this.#refresh().catch(asDamage);
        if ("code" in known) return refuse(known);
        this.#given = known.value;
        const result = await this.#attempt(known, decide);
        if (result) return result;
        countRefusal(known.cursor);
      }
    });
  }

  #inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const turn = this.#lastTurn.then(work, work);
    this.#lastTurn = turn;
    return turn;
  }

  /** Undefined if the store has moved on from `known`. */
  async #attempt(known: Replayed<State>, decide: Decide<State, Event>): Promise<Decision<Chained<Event>> | undefined> {
    const decision = await decide(known.value);
    if (!decision.ok) return decision;
    if (decision.events.length === 0) return { ok: true, events: [] };
    const format = this.#format ?? (await this.#loadFormat());
    const prepared = format.prepare(known.tip, decision.events);
    if (!prepared.ok) return prepared;
    const { lines, events, tip } = prepared;
    // A copy is folded before the append, so that a fault there writes nothing. A change in place has to wait for it.
    const copy = known.value === this.#given ? format.after(known.value, events) : undefined;
    const expectedHeads = sortedHeads(known.tip);
    const cursor = await this.#store.append({ lines, cursor: known.cursor, expectedHeads, heads: sortedHeads(tip) });
    if (cursor === null) return undefined;
    this.#wroteUpTo = cursor;
    // If the fold fails half-way, the next read starts again from the store.
    this.#known = undefined;
    const reached = { value: copy ?? format.foldInto(known.value, events), tip, cursor };
    if (this.#advance(reached)) await this.#save(reached);
    // The caller gets events of its own, since the state shares parts of those that it folded.
    return { ok: true, events: deepCopy(events) };
  }

  async #refresh(): Promise<Replayed<State>> {
    if (!this.#known) {
      this.#saved = readSnapshot(this.#kind.name, await this.#store.snapshots?.load().catch(() => undefined));
      this.#known = this.#saved;
      if (this.#saved) this.#mark(this.#saved);
    }
    const current =
      (!this.#format && (await this.#ifNothingIsNew())) ||
      (await (this.#format ?? (await this.#loadFormat())).catchUp(this.#store, this.#known));
    if (this.#advance(current)) await this.#save(current);
    return current;
  }

  async #ifNothingIsNew(): Promise<Replayed<State> | undefined> {
    const known = this.#known;
    try {
      const cursor = await this.#store.read(known?.cursor, () => {
        throw HAS_NEW_LINES;
      });
      if (cursor === null) return undefined;
      return known ? { ...known, cursor } : { value: this.#kind.initial(), tip: emptyTip(), cursor };
    } catch (error) {
      if (error === HAS_NEW_LINES) return undefined;
      throw error;
    }
  }

  /** Returns whether a snapshot is due. */
  #advance(current: Replayed<State>): boolean {
    this.#known = current;
    this.#mark(current);
    const unsaved = Math.abs(current.tip.events - (this.#saved?.tip.events ?? 0));
    return current.tip.events > 0 && unsaved >= this.#snapshotEvery && current.cursor !== this.#saved?.cursor;
  }

  async #save(current: Replayed<State>): Promise<void> {
    this.#saved = current;
    // It is only a cache: a full disk or a read-only checkout must not fail a read, or an append that is durable.
    await this.#store.snapshots?.save(writeSnapshot(this.#kind.name, current)).catch(() => undefined);
  }

  #mark({ tip, cursor }: Replayed<State>): void {
    if (cursor === this.#marks.at(-1)?.cursor) return;
    if (this.#marks.push({ value: undefined, tip, cursor }) === 2 * MARKS_KEPT) this.#marks.splice(0, MARKS_KEPT);
  }

  async #loadFormat(): Promise<Format<State, Event>> {
    this.#format ??= await this.#kind.format();
    return this.#format;
  }
}

function asDamage(error: unknown): Damage {
  const damage = damageIn(error);
  if (damage) return damage;
  throw error;
}

interface Snapshot<State> {
  kind: string;
  cursor: string;
  last: Tip["last"];
  otherHeads: [string, number][];
  events: number;
  state: State;
}

function writeSnapshot<State>(kind: string, { value: state, cursor, tip }: Replayed<State>): string {
  return toCheckedJson({ kind, cursor, ...tip, otherHeads: [...tip.otherHeads], state } satisfies Snapshot<State>);
}

/** The store has the last word: it refuses the cursor if the lines before it have changed. */
function readSnapshot<State>(kind: string, text: string | undefined): Replayed<State> | undefined {
  const snapshot = fromCheckedJson<Snapshot<State>>(text);
  if (snapshot?.kind !== kind) return undefined;
  const { state, cursor, last, otherHeads, events } = snapshot;
  return { value: state, cursor, tip: { last, otherHeads: new Map(otherHeads), events } };
}
