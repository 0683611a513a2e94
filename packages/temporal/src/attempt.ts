import type { Closing } from "@mission-ledger/engine/agent-result";
import { maskCommand } from "@mission-ledger/engine/execute";
import { Context } from "@temporalio/activity";

const BEATS_PER_TIMEOUT = 5;
const DEFAULT_TIMEOUT_MS = 60_000;

export const now = (): string => new Date().toISOString();

/** One try at one activity. */
export interface ActivityTry {
  /** The same for every try at this activity, and different for every other activity. */
  owner: string;
  /** Aborts when Temporal cancels this try. */
  signal: AbortSignal;
  /** How an earlier try meant to close a sprint, if it got that far. */
  closings: Closing[];
  /** Temporal hands this to the next try, so that an agent's result and cost outlast an outage of the store. */
  remember(closing: Closing): void;
}

/** Heartbeats for as long as the work lasts. */
export async function withHeartbeat<Value>(work: (current: ActivityTry) => Promise<Value>): Promise<Value> {
  const context = Context.current();
  const { workflowExecution, activityRunId, activityId, heartbeatTimeoutMs, heartbeatDetails } = context.info;
  let newest: Closing | undefined = heartbeatDetails;
  const interval = (heartbeatTimeoutMs || DEFAULT_TIMEOUT_MS) / BEATS_PER_TIMEOUT;
  const beats = setInterval(() => context.heartbeat(newest), interval);
  try {
    return await work({
      owner: `temporal:${workflowExecution?.runId ?? activityRunId}:${activityId}`,
      signal: context.cancellationSignal,
      closings: newest ? [newest] : [],
      remember(closing: Closing): void {
        newest = maskCommand(closing) as Closing;
        context.heartbeat(newest);
      },
    });
  } finally {
    clearInterval(beats);
  }
}
