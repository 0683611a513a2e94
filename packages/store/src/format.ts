import { type Chained, foldOrder, type Unchained } from "@mission-ledger/core/event";
import { problem, type Refusal, RefusalError, refuse } from "@mission-ledger/core/problem";
import { deepCopy } from "@mission-ledger/core/updated";
import { BadLine, type DataSchemas, type LineCodec, type LineReader, lineCodec } from "./line.ts";
import { damageIn, type Store } from "./store.ts";
import { comesAfter, copyTip, emptyTip, extend, seqFromParents, sortedHeads, type Tip } from "./tip.ts";

// Events fold in order of `seq`, and a merge leaves their lines in another order. A replay streams all the same: a quick
// first reading finds the few lines that come too late, and the second folds the rest as they come, with those slotted
// in. Catching up is simpler: new lines that continue the chain are folded on, and anything else starts a replay.

/** The events of one kind of ledger, and how they fold. */
export interface Rules<State, Event> {
  schemas: DataSchemas;
  initial(): State;
  /** A copy for `apply` to change. Left out, all of the state is copied. */
  copy?(state: State): State;
  /** Changes the state in place. It must pass over a type or a `v` that it doesn't know. */
  apply(state: State, event: Event): void;
}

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

/** Events made into lines, and where the ledger will stand once they are in. */
export interface Prepared<Event extends Unchained> {
  ok: true;
  lines: string[];
  events: Chained<Event>[];
  tip: Tip;
}

interface Numbered<Event> {
  event: Event;
  line: number;
}

/** How a ledger departs from one chain in line order. */
interface Merges<Event> {
  /** The lines that may belong before one that precedes them. */
  late: Numbered<Event>[];
  /** The parents that may no longer be heads when their children's turn comes, by `startOf` their hashes. */
  forks: Set<number>;
  lines: number;
  cursor: string;
}

/** Past this many new events, reading on would take more memory than starting over. */
const MOST_NEW_EVENTS = 20_000;

/** How a writer ends the line of an event with one parent. Only the event's own keys can come so near the last brace. */
const PLAIN_END = /,"prev":\["[^"]*"\],"seq":(\d+),"ts":"[^"]*","type":"[^"]*","v":\d+\}\r?$/g;
/** A line whose end is longer, because of a long type, is parsed like one from a merge. */
const PLAIN_END_LENGTH = 200;

/**
 * Reads and writes the lines of one kind of ledger. It brings hashing and schemas with it, so it is loaded only when
 * there are lines to handle. Damage is thrown, as a `RefusalError`.
 */
export class Format<State, Event extends Unchained> {
  readonly #rules: Rules<State, Event>;
  readonly #lines: LineCodec<Event>;
  readonly readLine: LineReader<Event>;

  constructor(rules: Rules<State, Event>) {
    this.#rules = rules;
    this.#lines = lineCodec(rules.schemas);
    this.readLine = this.#lines.read;
  }

  async catchUp(store: Store, from: Replayed<State> | undefined): Promise<Replayed<State>> {
    const added = from && (await this.eventsAfter(store, from));
    if (added) return { value: this.after(from.value, added.value), tip: added.tip, cursor: added.cursor };
    return this.replay(store, { start: this.#rules.initial, add: this.#rules.apply });
  }

  /** Undefined unless the new lines simply continue the chain. */
  async eventsAfter(store: Store, from: Replayed<unknown>): Promise<Replayed<Chained<Event>[]> | undefined> {
    const tip = copyTip(from.tip);
    const value: Chained<Event>[] = [];
    try {
      const cursor = await store.read(from.cursor, (text) => {
        const event = this.readLine(text);
        if (!event) return;
        const continues = comesAfter(tip, event) && seqFromParents(tip, event) === event.seq;
        if (!continues || value.push(event) > MOST_NEW_EVENTS) throw new BadLine("it needs a replay");
        extend(tip, event);
      });
      return cursor === null ? undefined : { value, tip, cursor };
    } catch (error) {
      if (error instanceof BadLine) return undefined;
      throw error;
    }
  }

  /** Checks and folds a whole ledger, streaming. It holds in memory only the lines that a merge left out of order. */
  async replay<Value>(store: Store, folding: Folding<Value, Chained<Event>>): Promise<Replayed<Value>> {
    for (;;) {
      const merges = await this.#findMerges(store).catch((error) => this.#throwFirstDamage(store, error));
      const folded = this.#foldInOrder(store, merges, folding);
      await folded.catch(() => undefined);
      // Git may have put another file there between the two readings.
      if ((await store.read(merges.cursor, () => undefined)) !== null) return folded;
    }
  }

  /** A bad line may come after one that was only glanced at. */
  async #throwFirstDamage(store: Store, error: unknown): Promise<never> {
    const before = (damageIn(error)?.line ?? 1) - 1;
    let line = 0;
    const check = (text: string): void => {
      this.#eventAt(text, ++line);
      if (line === before) throw error;
    };
    if (before > 0) await store.read(undefined, check);
    throw error;
  }

  /** A quick first reading, which only glances at the end of most lines, so that none has to be parsed twice. */
  async #findMerges(store: Store): Promise<Merges<Chained<Event>>> {
    const late: Numbered<Chained<Event>>[] = [];
    const forks = new Set<number>();
    let [line, highest] = [0, 0];
    const cursor = await store.read(undefined, (text) => {
      line += 1;
      PLAIN_END.lastIndex = Math.max(0, text.length - PLAIN_END_LENGTH);
      if (Number(PLAIN_END.exec(text)?.[1]) === highest + 1) return void highest++;
      const event = this.#eventAt(text, line);
      if (!event) return;
      for (const parent of event.prev) forks.add(startOf(parent));
      if (event.seq <= highest) late.push({ event, line });
      else highest = event.seq;
    });
    if (cursor === null) throw new Error("The store refused to read from the start.");
    return { late, forks, lines: line, cursor };
  }

  async #foldInOrder<Value>(
    store: Store,
    { late, forks, lines, cursor }: Merges<Chained<Event>>,
    folding: Folding<Value, Chained<Event>>,
  ): Promise<Replayed<Value>> {
    const [value, tip, forkSeqs] = [folding.start(), emptyTip(), new Map<string, number>()];
    let misfit: Numbered<Chained<Event>> | undefined;
    const take = (event: Chained<Event>, line: number): void => {
      if (!comesAfter(tip, event)) return;
      if (forks.size > 0 && forks.has(startOf(event.hash))) forkSeqs.set(event.hash, event.seq);
      if (!misfit && seqFromParents(tip, event, forkSeqs) !== event.seq) misfit = { event, line };
      if (misfit) return;
      extend(tip, event);
      folding.add(value, event);
    };
    const lateLines = new Set(late.map(({ line }) => line));
    late.sort((one, other) => foldOrder(other.event, one.event));
    const takeLateBefore = (event?: Chained<Event>): void => {
      for (let next = late.at(-1); next && (!event || foldOrder(next.event, event) < 0); next = late.at(-1)) {
        take(next.event, next.line);
        late.pop();
      }
    };

    let line = 0;
    await store.read(undefined, (text) => {
      // Lines that were appended since the first reading wait for the next.
      const event = ++line > lines || lateLines.has(line) ? undefined : this.#eventAt(text, line);
      if (!event) return;
      takeLateBefore(event);
      take(event, line);
    });
    takeLateBefore();
    if (!misfit) return { value, tip, cursor };

    // Only now is it known whether the parent is missing or merely sorts after its child.
    const seq = seqFromParents(tip, misfit.event, forkSeqs);
    const cause = Number.isNaN(seq)
      ? "a parent of its event is missing"
      : `its seq is ${misfit.event.seq}, and its parents make it ${seq}`;
    throw new RefusalError(new BadLine(cause).at(misfit.line));
  }

  #eventAt(text: string, line: number): Chained<Event> | undefined {
    try {
      return this.readLine(text);
    } catch (error) {
      throw error instanceof BadLine ? new RefusalError(error.at(line)) : error;
    }
  }

  prepare(from: Tip, decided: Event[]): Prepared<Event> | Refusal {
    const tip = copyTip(from);
    const lines: string[] = [];
    const events: Chained<Event>[] = [];
    for (const event of decided) {
      try {
        const line = this.#lines.write(event, sortedHeads(tip));
        lines.push(line.text);
        events.push(line.event);
        extend(tip, line.event);
      } catch (error) {
        // A TypeError is the serialiser's word for a value that JSON can't hold, such as a BigInt.
        if (!(error instanceof BadLine || error instanceof TypeError)) throw error;
        return refuse(problem("invalid-event", `A ledger line can't hold this ${event.type} event: ${error.message}.`));
      }
    }
    return { ok: true, lines, events, tip };
  }

  /** The state after some events. The one that it is given stays as it is. */
  after(state: State, events: Event[]): State {
    return events.length === 0 ? state : this.foldInto((this.#rules.copy ?? deepCopy)(state), events);
  }

  foldInto(state: State, events: Event[]): State {
    for (const event of events) this.#rules.apply(state, event);
    return state;
  }
}

/** A number is looked up far sooner than a hash, and to take another event for a fork does no harm. */
function startOf(hash: string): number {
  return Number.parseInt(hash.slice(0, 7), 16);
}
