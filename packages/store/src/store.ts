/** Lines to add, and what their writer had read. */
export interface Append {
  /** Whole lines of the ledger format, without line ends. */
  lines: string[];
  /** What the writer's last `read` or `append` returned. */
  cursor: string;
  /** The hashes of the heads at that cursor, sorted. */
  expectedHeads: string[];
  /** The heads once the lines are in, sorted. */
  heads: string[];
}

/** Somewhere to keep one text that makes opening a long ledger quick. Losing it changes no answer. */
export interface SnapshotCache {
  /** The text that was last saved, if any. */
  load(): Promise<string | undefined>;
  /** Replaces the text. A failure is ignored. */
  save(snapshot: string): Promise<void>;
}

/** Where a ledger's lines live. It keeps them byte for byte, and need not understand them. */
export interface Store {
  /**
   * Calls `onLine` with each line after `cursor`, or with all if there is none, and resolves to the cursor after them.
   * Resolves to null if what came before `cursor` is no longer there as it was: the caller then forgets what it was
   * given and starts over. What `onLine` throws ends the read and rejects.
   */
  read(cursor: string | undefined, onLine: (line: string) => void): Promise<string | null>;
  /**
   * Adds the lines if the ledger is still as the writer read it, and resolves to the cursor after them once they are
   * durable. If anyone else got in first, adds nothing and resolves to null.
   */
  append(request: Append): Promise<string | null>;
  /** Without it, each process replays the ledger once. */
  snapshots?: SnapshotCache | undefined;
}
