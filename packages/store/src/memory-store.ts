import type { Append, Store } from "./store.ts";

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
