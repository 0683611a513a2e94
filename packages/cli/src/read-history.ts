import { emptyHistory, type History, record } from "@mission-ledger/views/history/history";
import type { ReadSource } from "./read-source.ts";

/** Throws a `RefusalError` if the ledger is damaged. */
export function readHistory({ ledger }: ReadSource): Promise<History> {
  return ledger.history({ start: emptyHistory, add: record });
}
