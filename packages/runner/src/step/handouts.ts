import type { LocalFolder } from "@mission-ledger/system/local-folder";

const FILE = "handouts";

/** What `tick` remembers between calls in one checkout. Losing it only gives a stuck loop a few more turns. */
export interface HandoutCounts {
  /** The last command handed out, with the ledger's heads at the time. */
  handed?: string;
  repeats: number;
  /** What stays the same while only ASSESS and EVALUATE happen. */
  phase?: string;
  /** The newest of the reports that changed files have outdated in a row, and how many those are. */
  outdatedReport?: string;
  outdated: number;
  /** The fingerprint at the last look. */
  tree?: string;
}

export const NO_HANDOUTS: HandoutCounts = { repeats: 0, outdated: 0 };

export function readHandouts(local: LocalFolder): HandoutCounts {
  return local.cached(FILE) ?? NO_HANDOUTS;
}

export function writeHandouts(local: LocalFolder, counts: HandoutCounts): void {
  local.cache(FILE, counts);
}
