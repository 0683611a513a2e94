import { hasReached } from "@mission-ledger/core/time";
import { pauseToward } from "@mission-ledger/system/pause";
import type { Wait } from "@mission-ledger/tick/step";
import type { Source } from "./source.ts";

export interface Waiting {
  signal?: AbortSignal | undefined;
  /** Called as each wait begins. */
  onWait?: ((step: Wait) => void) | undefined;
}

/** Sleeps until the step's `until`, or until the ledger has moved on from `seq`. */
export async function sleepThrough(
  source: Source,
  step: Wait,
  seq: number,
  { signal, onWait }: Waiting,
): Promise<void> {
  onWait?.(step);
  for (;;) {
    await pauseToward(step.until, source.now(), signal);
    if (signal?.aborted || hasReached(source.now(), step.until)) return;
    const read = await source.ledger.read();
    if ("code" in read || read.value.seq !== seq) return;
  }
}
