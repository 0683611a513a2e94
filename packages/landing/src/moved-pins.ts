import { realpathSync } from "node:fs";
import { join, posix } from "node:path";
import type { MovedPins } from "@mission-ledger/core/schema/check-change";
import type { Baseline } from "@mission-ledger/core/state";
import type { PrivateCheckout } from "@mission-ledger/git/checkouts/checkout";
import { pinOfFile } from "@mission-ledger/git/pin-hash";
import { checkPins } from "@mission-ledger/git/pins";
import { isInside } from "@mission-ledger/system/paths";
import { unlinkedFile } from "@mission-ledger/system/untrusted";

/**
 * The pins that a commit moves by changing some files, with those of pinned links, which stand for what they lead to.
 * They are taken before `setup` or any check has run, so a file that one of those rewrites still differs from its pin.
 */
export async function pinsMovedBy(
  checkout: PrivateCheckout,
  baseline: Baseline,
  commit: string,
  changed: string[],
): Promise<MovedPins | undefined> {
  await checkout.checkOut(commit);
  const { directory, top, source } = checkout;
  const own = new Set(changed);
  const pinOf = (path: string): string | null => (Object.hasOwn(baseline.pins, path) && baseline.pins[path]) || null;
  const files = checkPins(directory, baseline).changed.flatMap((path) => {
    const to = pinOfFile(join(directory, path)) ?? null;
    const isLink = to !== null && !unlinkedFile(top, posix.join(source.repository.prefix, path));
    const moves = isLink
      ? isInside(realpathSync(top), realpathSync(join(directory, path))) && (own.has(path) || pinOf(path))
      : own.has(path);
    return moves ? [[path, { from: pinOf(path), to }] as const] : [];
  });
  return files.length > 0 ? { baseline: baseline.id, files: Object.fromEntries(files) } : undefined;
}
