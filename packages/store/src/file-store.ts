import { LedgerFile } from "./file/ledger-file.ts";
import type { Store } from "./store.ts";

/**
 * A ledger in a file, which many processes may write at once and git may merge. Its lock and snapshot go in a folder
 * named `local` beside it. Nothing is created before the first append.
 */
export function fileStore(path: string): Store {
  return new LedgerFile(path);
}
