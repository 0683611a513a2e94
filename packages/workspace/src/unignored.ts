import { listed } from "@mission-ledger/core/words";
import type { Shift } from "./shift.ts";

// The spared files that git no longer ignores. They are remembered, so that a later run neither refuses nor commits them.

const FILE = "left-out.json";

export function noteLeftOut({ safe }: Shift, paths: string[]): void {
  safe.replaceList(FILE, paths);
}

export function leftOutPaths({ safe }: Shift): string[] {
  return safe.readList(FILE);
}

/** All but those that a person has committed meanwhile. */
export function spareLeftOut(shift: Shift): void {
  const [{ checkout }, paths] = [shift, leftOutPaths(shift)];
  if (!checkout || paths.length === 0) return;
  const untracked = new Set(checkout.untracked());
  checkout.spared.add(paths.filter((path) => untracked.has(path)));
}

export function leftOutSentence(paths: string[]): string | undefined {
  if (paths.length === 0) return undefined;
  return `These are in no commit, since git used to ignore them or their folder: ${listed(paths)}.`;
}
