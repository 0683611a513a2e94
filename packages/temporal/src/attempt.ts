import type { CommandOf } from "@mission-ledger/core/schema/commands";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import { Context } from "@temporalio/activity";

const BEATS_PER_TIMEOUT = 5;
const DEFAULT_TIMEOUT_MS = 60_000;

type Closing = CommandOf<"closeSprint">;

export const now = (): string => new Date().toISOString();

/** One try at one activity, which heartbeats for as long as it lasts. */
export class Attempt {
  readonly ledger: MissionLedger;
  /** The same for every try at this activity, and different for every other activity. */
  readonly key: string;
  /** Aborts when Temporal cancels this try, or someone else closes its sprint. */
  readonly signal: AbortSignal;
  /** The sprint whose agent is at work. */
  sprint: string | undefined;
  readonly #context = Context.current();
  readonly #closedElsewhere = new AbortController();
  #closing: Closing | undefined = this.#context.info.heartbeatDetails;

  static async run<Value>(
    open: () => Promise<MissionLedger>,
    work: (attempt: Attempt) => Promise<Value>,
  ): Promise<Value> {
    const attempt = new Attempt(await open());
    const timeout = attempt.#context.info.heartbeatTimeoutMs || DEFAULT_TIMEOUT_MS;
    const beats = setInterval(() => attempt.#beat(), timeout / BEATS_PER_TIMEOUT);
    try {
      return await work(attempt);
    } finally {
      clearInterval(beats);
    }
  }

  private constructor(ledger: MissionLedger) {
    const { workflowExecution, activityRunId, activityId } = this.#context.info;
    this.ledger = ledger;
    this.key = `temporal:${workflowExecution?.runId ?? activityRunId}:${activityId}`;
    this.signal = AbortSignal.any([this.#context.cancellationSignal, this.#closedElsewhere.signal]);
  }

  /** How an earlier try meant to close its sprint, if it got that far. */
  get closing(): Closing | undefined {
    return this.#closing;
  }

  /** Temporal hands this to the next try, so that an agent's result and cost outlast an outage of the store. */
  remember(closing: Closing): void {
    this.#closing = closing;
    this.#context.heartbeat(closing);
  }

  throwIfCancelled(): void {
    this.#context.cancellationSignal.throwIfAborted();
  }

  #beat(): void {
    this.#context.heartbeat(this.#closing);
    const { sprint } = this;
    if (sprint === undefined) return;
    // A worker that is cut off from Temporal hears of no cancellation, but may still reach the ledger.
    this.ledger.state().then(
      ({ sprints }) => sprints.some(({ id }) => id === sprint) || this.#closedElsewhere.abort(),
      () => undefined,
    );
  }
}
