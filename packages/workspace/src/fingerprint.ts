import { hash } from "node:crypto";
import { join, relative, sep } from "node:path";
import type { Baseline } from "@mission-ledger/core/state";
import { checkoutOfSync } from "@mission-ledger/system/git";
import { type Listing, listCheckout } from "./git/listing.ts";
import { pinOfFile } from "./pin-hash.ts";

export interface Fingerprint {
  tree: string;
  /** A row for each file, sorted: its path, a tab and its hash. */
  rows: string[];
}

/** Of the checkout's tracked and unignored files, and the pinned ones. Outside git with no pins, there is none. */
export function fingerprint(root: string, baseline: Pick<Baseline, "pins"> | null): Fingerprint | undefined {
  const top = checkoutOfSync(root);
  const pinned = Object.keys(baseline?.pins ?? {});
  if (top === undefined && pinned.length === 0) return undefined;
  const listing: Listing = top === undefined ? new Map() : listCheckout(top);
  const prefix = top === undefined || top === root ? "" : `${relative(top, root).replaceAll(sep, "/")}/`;
  for (const path of pinned) {
    // A pinned link stands for what it points to, which git doesn't follow.
    if (!listing.get(prefix + path)?.startsWith("100"))
      listing.set(prefix + path, pinOfFile(join(root, path)) ?? "missing");
  }
  const rows = Array.from(listing, ([path, entry]) => `${path}\t${entry}`).sort();
  return { tree: hash("sha256", rows.join("\0")), rows };
}

export function pathOfRow(row: string): string {
  return row.slice(0, row.lastIndexOf("\t"));
}

/** The paths that were changed, added or removed between two fingerprints. */
export function changedBetween(before: readonly string[], after: readonly string[]): string[] {
  const [was, is] = [new Set(before), new Set(after)];
  const rows = [...before.filter((row) => !is.has(row)), ...after.filter((row) => !was.has(row))];
  return [...new Set(rows.map(pathOfRow))].sort();
}
