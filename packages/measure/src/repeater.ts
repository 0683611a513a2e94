import { kindOf } from "@mission-ledger/core/method";
import { lastResult } from "@mission-ledger/core/occasion";
import { isBroken } from "@mission-ledger/core/rollback";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { isTuned } from "@mission-ledger/core/tuning";
import { takeReadings } from "@mission-ledger/engine/readings";
import type { MeasureContext, Site } from "./site.ts";

// Repeats a criterion's command as core's rules ask, in the same checkout. A retry of what seems broken is the exception:
// it must not pass by what the failed run left behind, so the files are put back first. That would also remove what the
// earlier criteria built for the later ones, so retries are put off until every criterion has had its turn.

export type Repeat = (read: () => Promise<Reading>) => Promise<Reading>;

export class Repeater {
  readonly #site: Site;
  readonly #context: MeasureContext | undefined;
  /** The readings so far of each criterion whose retry was put off. */
  readonly #putOff = new Map<string, Reading[]>();

  constructor(site: Site, context: MeasureContext | undefined) {
    this.#site = site;
    this.#context = context;
  }

  awaitsRetry({ id }: Criterion): boolean {
    return this.#putOff.has(id);
  }

  /** With no context, as in a dry run, no rule asks for a further reading. */
  async repeat(criterion: Criterion, read: () => Promise<Reading>): Promise<Reading> {
    const context = this.#context;
    if (!context) return read();
    const { signal, reset } = this.#site;
    const earlier = this.#putOff.get(criterion.id);
    const taken = earlier ?? [];
    const forReadings = { state: context.state, occasion: context, signal, now: context.now };
    const [reading] = await takeReadings(forReadings, [criterion], async (_, round) => {
      if (round < taken.length) return taken.slice(round, round + 1);
      if (reset && isRetry(context, criterion, taken)) {
        if (!earlier) return [];
        await reset();
      }
      taken.push(await read());
      return taken.slice(-1);
    });
    if (!reading) this.#putOff.set(criterion.id, taken);
    return reading ?? (taken.at(-1) as Reading);
  }
}

/** A number that misses its target again and again is being sampled, and not retried. */
function isRetry({ state }: MeasureContext, criterion: Criterion, taken: Reading[]): boolean {
  const newest = taken.at(-1);
  if (!newest) return false;
  const isNumber = newest.value !== undefined && kindOf(criterion) !== "junit";
  if (isNumber && (taken.length > 1 || isTuned(state, criterion.id))) return false;
  return isBroken(lastResult(state, criterion.id), { ...newest, passed: newest.passed === true });
}
