import { listed } from "@mission-ledger/core/words";
import type { RunLease } from "./run-lease.ts";

// The spared files that git no longer ignores. They are remembered, so that a later run neither refuses nor commits them.

const FILE = "left-out.json";

export function noteLeftOut({ safe }: RunLease, paths: string[]): void {
  safe.replaceList(FILE, paths);
}

export function leftOutPaths({ safe }: RunLease): string[] {
  return safe.readList(FILE);
}

/** All but those that a person has committed meanwhile. */
export function spareLeftOut(lease: RunLease): void {
  const [{ checkout }, paths] = [lease, leftOutPaths(lease)];
  if (!checkout || paths.length === 0) return;
  const untracked = new Set(checkout.untracked());
  checkout.spared.add(paths.filter((path) => untracked.has(path)));
}

export function leftOutSentence(paths: string[]): string | undefined {
  if (paths.length === 0) return undefined;
  return `These are in no commit, since git used to ignore them or their folder: ${listed(paths)}.`;
}
