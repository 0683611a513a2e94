import type { Step } from "@mission-ledger/tick/step";
import { type Agent, type Driven, isRepeat, type Measure, type Taken, takeStep, unlessRefused } from "./take-step.ts";

export type { Agent, Measure, SprintContext } from "./take-step.ts";

/** The two things that only the caller can do, and ways to watch and to stop. */
export interface RunOptions {
  measure: Measure;
  agent: Agent;
  signal?: AbortSignal | undefined;
  /** Called with each step before it is taken, and with the last. */
  onStep?: ((step: Step) => unknown) | undefined;
}

export async function runMission(mission: Driven & { tick(): Promise<Step> }, options: RunOptions): Promise<Step> {
  const { signal, onStep } = options;
  for (let last: Taken | undefined; ; ) {
    const step = unlessRefused(await mission.tick(), last);
    if (!(step.action === "WAIT" && isRepeat(step, last))) await onStep?.(step);
    if (step.action === "DONE" || step.action === "BLOCKED" || signal?.aborted) return step;
    last = await takeStep(mission, step, options);
  }
}
