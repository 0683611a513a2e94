import { hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { ifExists, stampOf } from "@mission-ledger/system/files";

/** A file changed more recently than this could change again within the same timestamp. */
const SETTLED_MS = 2000;

const known = new Map<string, { stamp: string; pin: string }>();

/** Line ends are ignored, so that a checkout with `core.autocrlf` has the same pins. */
function pinOfBytes(bytes: Buffer): string {
  const withoutReturns = bytes.includes("\r\n")
    ? Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1")
    : bytes;
  return hash("sha256", withoutReturns);
}

/** Undefined unless there is a regular file at the path. */
export function pinOfFile(path: string): string | undefined {
  const stats = ifExists(() => statSync(path, { bigint: true }));
  if (!stats?.isFile()) return undefined;
  const stamp = stampOf(stats);
  const last = known.get(path);
  if (last?.stamp === stamp) return last.pin;
  const pin = ifExists(() => pinOfBytes(readFileSync(path)));
  if (pin && Date.now() - Number(stats.ctimeMs) > SETTLED_MS) known.set(path, { stamp, pin });
  return pin;
}
