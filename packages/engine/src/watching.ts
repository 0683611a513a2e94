import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Step } from "@mission-ledger/tick/step";
import type { Watch } from "./workspace.ts";

/** What happens between a run's steps: events that it appended, a criterion that it begins to measure, or a warning. */
export type Update =
  | { type: "appended"; events: LedgerEvent[] }
  | { type: "measuring"; criterion: string }
  | { type: "warning"; text: string };

/** Ways to watch work, and to stop it. */
export interface Watching {
  signal?: AbortSignal | undefined;
  /** Called with each step before it is taken, and with the last. */
  onStep?: ((step: Step) => unknown) | undefined;
  /** Called as things happen. The run waits for a promise that it returns for `appended`. */
  onUpdate?: ((update: Update) => unknown) | undefined;
}

export function watchOf({ signal = new AbortController().signal, onStep, onUpdate }: Watching): Watch {
  return { signal, tell: (update) => (update.type === "step" ? onStep?.(update.step) : onUpdate?.(update)) };
}
