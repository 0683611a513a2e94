import { decide } from "@mission-ledger/core/gates/decide";
import { accept } from "@mission-ledger/core/gates/gate";
import { emptyPast, remember } from "@mission-ledger/core/past";
import type { Problem } from "@mission-ledger/core/problem";
import type { Command } from "@mission-ledger/core/schema/commands";
import type { Closing } from "@mission-ledger/engine/agent-result";
import { idMaker } from "@mission-ledger/store/ids";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import { maskFields } from "@mission-ledger/system/secrets";
import { Context } from "@temporalio/activity";

// Temporal may run any activity again. This is what makes that harmless.

const BEATS_PER_TIMEOUT = 5;
const DEFAULT_TIMEOUT_MS = 60_000;
/** More than can be open at once. */
const CLOSINGS_KEPT = 64;
const ULID_TIME_LENGTH = 10;

export const now = (): string => new Date().toISOString();

/** One try at one activity. */
export interface ActivityTry {
  /** The same for every try at this activity, and different for every other activity. */
  owner: string;
  /** Aborts when Temporal cancels this try. */
  signal: AbortSignal;
  /** How an earlier try meant to close its sprints, if it got that far. */
  closings: Closing[];
  /** Temporal hands this to the next try, so that an agent's result and cost outlast an outage of the store. */
  remember(closing: Closing): void;
}

/** Heartbeats for as long as the work lasts. */
export async function withHeartbeat<Value>(work: (current: ActivityTry) => Promise<Value>): Promise<Value> {
  const context = Context.current();
  const { workflowExecution, activityRunId, activityId, heartbeatTimeoutMs, heartbeatDetails } = context.info;
  // The first release kept one closing, not a list.
  let closings: Closing[] = [heartbeatDetails ?? []].flat();
  const interval = (heartbeatTimeoutMs || DEFAULT_TIMEOUT_MS) / BEATS_PER_TIMEOUT;
  const beats = setInterval(() => context.heartbeat(closings), interval);
  try {
    return await work({
      owner: `temporal:${workflowExecution?.runId ?? activityRunId}:${activityId}`,
      signal: context.cancellationSignal,
      closings,
      remember(closing: Closing): void {
        closings = [maskFields(closing), ...closings].slice(0, CLOSINGS_KEPT);
        context.heartbeat(closings);
      },
    });
  } finally {
    clearInterval(beats);
  }
}

/**
 * A second approval would start the budget again, and a second lift free what its author never saw. So the ids of a
 * person's events are drawn from the activity's key, and a try that finds the first of them appends nothing.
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
