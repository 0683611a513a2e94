import { lstatSync } from "node:fs";
import { ifExists } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";

// Starting git takes a third as long as starting Node. While nothing that git would look at has been touched, the
// last fingerprint still holds.

const FILE = "known-tree";
/** Until then a path could change again within the same timestamp. Some file systems keep only whole seconds. */
const SETTLED_MS = { fine: 100, coarse: 2500 };

interface KnownTree {
  root: string;
  baseline: string | undefined;
  tree: string;
  paths: string[];
  stamps: string[];
}

type Subject = Pick<KnownTree, "root" | "baseline">;

/** The fingerprint as it was last taken, if it can't have changed. */
export function knownTree(local: LocalFolder, { root, baseline }: Subject): string | undefined {
  const known = local.cached<KnownTree>(FILE);
  if (known?.root !== root || known.baseline !== baseline) return undefined;
  return known.paths.every((path, index) => stampAt(path) === known.stamps[index]) ? known.tree : undefined;
}

/** `paths` must be all that the fingerprint depends on. Nothing is kept if one has changed since about `takenAt`. */
export function keepKnownTree(local: LocalFolder, known: Omit<KnownTree, "stamps">, takenAt: number): void {
  const stamps = known.paths.map(stampAt);
  if (stamps.every((stamp) => isSettled(stamp, takenAt))) local.cache(FILE, { ...known, stamps } satisfies KnownTree);
}

function stampAt(path: string): string {
  const stats = ifExists(() => lstatSync(path, { throwIfNoEntry: false }));
  return stats ? `${stats.ctimeMs} ${stats.mtimeMs} ${stats.size} ${stats.ino}` : "0";
}

function isSettled(stamp: string, takenAt: number): boolean {
  const changedAt = Number.parseFloat(stamp);
  return takenAt - changedAt > (changedAt % 1000 === 0 ? SETTLED_MS.coarse : SETTLED_MS.fine);
}
