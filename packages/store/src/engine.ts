import type { Chained, Unchained } from "@mission-ledger/core/event";
import { problem, type Refusal, refuse } from "@mission-ledger/core/problem";
import { copyJson } from "./copy-json.ts";
import { BadLine, type Damage } from "./damage.ts";
import { type DataSchemas, type LineReader, lineReader, writeLine } from "./line.ts";
import { type Folding, type Replayed, replay, replayFrom } from "./replay.ts";
import type { Store } from "./store.ts";
import { copyTip, extend, sortedHeads, type Tip } from "./tip.ts";

/** The events of one kind of ledger, and how they fold. */
export interface Rules<State, Event> {
  schemas: DataSchemas;
  initial(): State;
  /** Changes the state in place. It must pass over a type or a `v` that it doesn't know. */
  apply(state: State, event: Event): void;
  /** A copy that `apply` can change while the original stays as it is. By default all of it is copied. */
  copy?(state: State): State;
}

/** Events made into lines, and where the ledger will stand once they are in. */
export interface Prepared<State, Event extends Unchained> {
  ok: true;
  lines: string[];
  events: Chained<Event>[];
  value: State;
  tip: Tip;
}

/** Reads and writes lines. It brings hashing and schemas with it, so it is loaded only when there are lines to handle. */
export class Engine<State, Event extends Unchained> {
  readonly #rules: Rules<State, Event>;
  readonly readLine: LineReader<Event>;

  constructor(rules: Rules<State, Event>) {
    this.#rules = rules;
    this.readLine = lineReader(rules.schemas);
  }

  async catchUp(store: Store, from: Replayed<State> | undefined): Promise<Replayed<State> | Damage> {
    const { initial, apply } = this.#rules;
    const continued = from && (await replayFrom({ store, readLine: this.readLine }, apply, from));
    return continued ?? this.replay(store, { start: initial, add: apply });
  }

  replay<Value>(store: Store, folding: Folding<Value, Chained<Event>>): Promise<Replayed<Value> | Damage> {
    return replay({ store, readLine: this.readLine }, folding);
  }

  prepare(from: Replayed<State>, decided: Event[]): Prepared<State, Event> | Refusal {
    const tip = copyTip(from.tip);
    const lines: string[] = [];
    const readBack: Chained<Event>[] = [];
    for (const event of decided) {
      try {
        const line = writeLine(event, sortedHeads(tip));
        // A line is for good, so each is read back as any reader would before it is written.
        const chained = this.readLine(line) as Chained<Event>;
        lines.push(line);
        readBack.push(chained);
        extend(tip, chained);
      } catch (error) {
        // A TypeError is the serialiser's word for a value that JSON can't hold, such as a BigInt.
        if (!(error instanceof BadLine || error instanceof TypeError)) throw error;
        return refuse(problem("invalid-event", `A ledger line can't hold this ${event.type} event: ${error.message}.`));
      }
    }
    // The caller gets its own copies, since the state shares parts of the others.
    const events = copyJson(readBack);
    const value = (this.#rules.copy ?? copyJson)(from.value);
    for (const event of readBack) this.#rules.apply(value, event);
    return { ok: true, lines, events, value, tip };
  }
}
