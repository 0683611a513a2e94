import type { Source } from "@mission-ledger/engine/source";
import type { Waiting } from "@mission-ledger/engine/wait";
import type { Home } from "@mission-ledger/project/home/home";
import type { Step } from "@mission-ledger/tick/step";
import { NO_HANDOUTS, writeHandouts } from "./handouts.ts";
import { nextStep } from "./next-step.ts";

export interface HandOutOptions extends Waiting {
  /** Sleeps through a WAIT. */
  wait?: boolean | undefined;
  /** Counts no hand-out, and changes nothing. */
  peek?: boolean | undefined;
  /** The person who first lifts the block, if a lift helps, and clears the counts. */
  forcedBy?: string | undefined;
  warn?: ((text: string) => void) | undefined;
}

/**
 * The next step, for a loop of the caller's own. One that waits ends only at DONE or BLOCKED, and then leaves the ledger
 * committed, as a run does. With no `home`, it only reads.
 */
export async function handOut(source: Source, home: Home | undefined, options: HandOutOptions): Promise<Step> {
  const { wait, peek = false, forcedBy, signal, warn } = options;
  if (home && forcedBy !== undefined) await force(home, forcedBy);
  for (;;) {
    const { step, state } = await (home ? nextStep(home, { peek }) : source.next());
    if (wait && step.action === "WAIT" && !signal?.aborted) {
      await (await import("@mission-ledger/engine/wait")).sleepThrough(source, step, state.seq, options);
      continue;
    }
    const isOver = wait && !peek && (step.action === "DONE" || step.action === "BLOCKED");
    const failure = isOver && home && (await (await import("./commit-ledger.ts")).commitLedger(home));
    if (failure) warn?.(`The ledger could not be committed: ${failure}`);
    return step;
  }
}

async function force(home: Home, by: string): Promise<void> {
  const { step } = await nextStep(home.requirePerson(), { peek: true });
  if (step.action === "BLOCKED" && step.grant) await home.execute({ type: "lift", by, goal: step.goal });
  writeHandouts(home.local, NO_HANDOUTS);
}
