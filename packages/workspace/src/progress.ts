import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Standing } from "./next-step.ts";

/** What the runner tells whoever is watching. */
export type Progress =
  | ({ type: "step" } & Standing)
  | { type: "measuring"; criterion: string }
  | { type: "appended"; events: LedgerEvent[] }
  | { type: "warning"; text: string };

/** How long work is watched and stopped. */
export interface Watch {
  signal: AbortSignal;
  /** If it returns a promise for `appended`, the runner waits for it. */
  tell: (progress: Progress) => unknown;
}
