import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { ifExists, readAll, realDisk, stampOf, withFile } from "@mission-ledger/system/files";

/** A file changed more recently than this could change again within the same timestamp. */
const SETTLED_MS = 2000;
const CHUNK_BYTES = 1024 * 1024;
const [RETURN, NEWLINE] = [0x0d, 0x0a];

const known = new Map<string, { stamp: string; pin: string }>();

/** Line ends are ignored, so that a checkout with `core.autocrlf` has the same pins. */
function pinOfOpenFile(fd: number, size: number): string {
  const sha = createHash("sha256");
  const buffer = Buffer.allocUnsafe(Math.min(size + 2, CHUNK_BYTES));
  for (let position = 0; ; ) {
    const chunk = readAll(realDisk, fd, buffer, position);
    const isLast = chunk.length < buffer.length;
    // A return at the end of a chunk is read again with the next, which may start with its newline.
    const length = !isLast && chunk.at(-1) === RETURN ? chunk.length - 1 : chunk.length;
    sha.update(withoutReturns(chunk.subarray(0, length)));
    if (isLast) return sha.digest("hex");
    position += length;
  }
}

/** In place, so that a file of any size costs one chunk of memory. */
function withoutReturns(bytes: Buffer): Buffer {
  let kept = bytes.indexOf("\r\n");
  if (kept < 0) return bytes;
  for (let at = kept; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte !== RETURN || bytes[at + 1] !== NEWLINE) bytes[kept++] = byte;
  }
  return bytes.subarray(0, kept);
}

/** Undefined unless there is a regular file at the path. */
export function pinOfFile(path: string): string | undefined {
  const stats = ifExists(() => statSync(path, { bigint: true }));
  if (!stats?.isFile()) return undefined;
  const stamp = stampOf(stats);
  const last = known.get(path);
  if (last?.stamp === stamp) return last.pin;
  const pin = ifExists(() => withFile(realDisk, path, "r", (fd) => pinOfOpenFile(fd, Number(stats.size))));
  if (pin && Date.now() - Number(stats.ctimeMs) > SETTLED_MS) known.set(path, { stamp, pin });
  return pin;
}
