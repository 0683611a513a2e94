import { type Problem, RefusalError } from "@mission-ledger/core/problem";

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

/** A ledger that lasts as long as the process, for tests and dry runs. It starts with `lines`, if given. */
export function memoryStore(lines: Iterable<string> = []): Store {
  const kept = [...lines];
  return {
    async read(cursor: string | undefined, onLine: (line: string) => void): Promise<string | null> {
      const from = Number(cursor ?? 0);
      if (!(from <= kept.length)) return null;
      const unread = kept.slice(from);
      for (const line of unread) onLine(line);
      return String(from + unread.length);
    },
    async append({ lines: added, cursor }: Append): Promise<string | null> {
      if (cursor !== String(kept.length)) return null;
      for (const line of added) kept.push(line);
      return String(kept.length);
    },
  };
}

/** A store may turn a writer away now and then for reasons of its own, such as a transaction that lost a race. */
const MOST_REFUSALS = 100;

/** Gives a function to call with the cursor of each refused append. It throws once trying again is of no use. */
export function refusalCounter(): (cursor: string) => void {
  let last: string | undefined;
  let refusals = 0;
  return (cursor) => {
    refusals = cursor === last ? refusals + 1 : 1;
    last = cursor;
    if (refusals < MOST_REFUSALS) return;
    const message = "The store refuses every append, though nobody else has written. Was it edited by hand?";
    throw Object.assign(new Error(message), { code: "ESTUCK" });
  };
}

/** Why a ledger can't be read. Nothing is decided or appended until it is mended. */
export interface Damage extends Problem {
  code: "ledger-damaged" | "upgrade";
  line: number;
}

export function damageIn(error: unknown): Damage | undefined {
  return error instanceof RefusalError ? error.problems.find((one): one is Damage => "line" in one) : undefined;
}
