import { decide } from "@mission-ledger/core/gates/decide";
import { accept } from "@mission-ledger/core/gates/gate";
import { MAX_NOTE_LENGTH } from "@mission-ledger/core/limits";
import { emptyPast, remember } from "@mission-ledger/core/past";
import type { Problem } from "@mission-ledger/core/problem";
import type { Command } from "@mission-ledger/core/schema/commands";
import { MAX_PARALLEL } from "@mission-ledger/core/schema/mission-limits";
import { cut } from "@mission-ledger/core/words";
import type { Closing } from "@mission-ledger/engine/agent-result";
import { idMaker } from "@mission-ledger/store/ids";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import { maskFields } from "@mission-ledger/system/secrets";
import { Context } from "@temporalio/activity";
import { ApplicationFailure } from "@temporalio/common";

// Temporal may run any activity again. This is what makes that harmless.

const BEATS_PER_TIMEOUT = 5;
const DEFAULT_TIMEOUT_MS = 60_000;
/** Temporal refuses a heartbeat over 2 MB, and one may hold a closing for each of 64 parallel sprints. */
const MAX_CLOSING_BYTES = 28_000;
const MEASURE_ATTEMPTS = 5;
const ULID_TIME_LENGTH = 10;

export const now = (): string => new Date().toISOString();

/** What a heartbeat hands to the next try: a sprint that is not closed yet, or how many tries found the store away. */
type Handed = Closing | { outages: number };

/** One try at one activity. It heartbeats for as long as its work lasts. */
export class ActivityTry {
  readonly #context = Context.current();
  /** The same for every try at this activity, and different for every other activity. */
  readonly owner: string;
  /** Aborts when Temporal cancels this try. */
  readonly signal: AbortSignal = this.#context.cancellationSignal;
  /** How the sprints that are still open were meant to close, by this try or an earlier one. */
  closings: Closing[];
  #outages: number;
  readonly #storeErrors = new Set<unknown>();

  static async run<Value>(work: (current: ActivityTry) => Promise<Value>): Promise<Value> {
    const current = new ActivityTry();
    const interval = (current.#context.info.heartbeatTimeoutMs || DEFAULT_TIMEOUT_MS) / BEATS_PER_TIMEOUT;
    const beats = setInterval(() => current.#beat(), interval);
    try {
      return await work(current);
    } finally {
      clearInterval(beats);
    }
  }

  private constructor() {
    const { workflowExecution, activityRunId, activityId, heartbeatDetails } = this.#context.info;
    this.owner = `temporal:${workflowExecution?.runId ?? activityRunId}:${activityId}`;
    // Release 0.1 kept one closing, not a list.
    const handed: Handed[] = [heartbeatDetails ?? []].flat();
    this.closings = handed.filter((one) => "type" in one);
    this.#outages = handed.find((one) => "outages" in one)?.outages ?? 0;
  }

  /** Temporal hands this to the next try, so that an agent's result and cost outlast an outage of the store. */
  remember(closing: Closing): void {
    this.forget(closing.sprint);
    const short = shortened(maskFields(closing));
    // Pins and changes to the checks can't be cut. The folder's journal has them, and the next try closes from that.
    if (short.checks && Buffer.byteLength(JSON.stringify(short)) > MAX_CLOSING_BYTES) return;
    this.closings = [short, ...this.closings].slice(0, MAX_PARALLEL);
    this.#beat();
  }

  forget(sprint: string | undefined): void {
    this.closings = this.closings.filter((closing) => closing.sprint !== sprint);
  }

  /** For a call to the store, whose failure is not held against `measure`. */
  async askStore<Value>(call: () => Promise<Value> | Value): Promise<Value> {
    try {
      return await call();
    } catch (error) {
      this.#storeErrors.add(error);
      throw error;
    }
  }

  /** Retried for ever, a broken `measure` would look like a slow one. A store that is away is waited for. */
  async withLimitedTries<Value>(work: () => Promise<Value>): Promise<Value> {
    const triesLeft = MEASURE_ATTEMPTS - (this.#context.info.attempt - this.#outages);
    if (triesLeft < 0) throw ApplicationFailure.nonRetryable("It ran past measureTimeoutMs, or lost its worker.");
    try {
      return await work();
    } catch (error) {
      if (this.#storeErrors.has(error)) {
        this.#outages += 1;
        this.#beat();
      } else if (triesLeft === 0 && !this.signal.aborted) {
        throw ApplicationFailure.fromError(error, { nonRetryable: true });
      }
      throw error;
    }
  }

  #beat(): void {
    if (!this.#context.info.isLocal) this.#context.heartbeat([...this.closings, { outages: this.#outages }]);
  }
}

/** Cuts its text as the gate will. If that is not enough, what the agent said and spent is worth more than the details. */
function shortened(closing: Closing): Closing {
  const json = JSON.stringify(closing, (_key, value) =>
    typeof value === "string" ? cut(value, MAX_NOTE_LENGTH) : value,
  );
  const short: Closing = JSON.parse(json);
  if (Buffer.byteLength(json) <= MAX_CLOSING_BYTES) return short;
  const kinds = new Set(short.findings?.map(({ kind }) => kind));
  return { ...short, results: undefined, findings: [...kinds].map((kind) => ({ kind })) };
}

/**
 * A second approval could start the budget again, and a second lift free what its author never saw. So the ids of a
 * person's events are drawn from the signal's key, and a try that finds the first of them appends nothing.
 */
export async function recordOnce(ledger: MissionLedger, key: string, command: Command): Promise<Problem[]> {
  const ids = (time: string): (() => string) => idMaker(time, 0, key);
  const mark = ids(now())().slice(ULID_TIME_LENGTH);
  const result = await ledger.transact(async (state) => {
    const { past, isRecorded } = await ledger.history({
      start: () => ({ past: emptyPast(), isRecorded: false }),
      add(seen, event): void {
        remember(seen.past, event);
        seen.isRecorded ||= event.id.endsWith(mark);
      },
    });
    const time = now();
    return isRecorded ? accept() : decide(state, maskFields(command), { now: time, newId: ids(time), past });
  });
  return result.ok ? [] : result.problems;
}
