import { crc32 } from "node:zlib";
import { MAX_LINE_BYTES } from "@mission-ledger/core/limits";
import type { FileCursor } from "./cursor.ts";
import type { Disk } from "./disk.ts";

const CHUNK_BYTES = 64 * 1024;
/** With room for a BOM and a carriage return. */
const LONGEST_LINE_BYTES = MAX_LINE_BYTES + 4;
const NEWLINE = 0x0a;

type Reach = Omit<FileCursor, "stamp">;

/**
 * Streams the lines between a cursor and `size`, and says how far it got: short of a torn last line. A line over the
 * limit is passed on cut just past it, so that it is refused without being held whole.
 */
export function readLines(disk: Disk, fd: number, from: Reach, size: number, onLine: (line: string) => void): Reach {
  const buffer = Buffer.allocUnsafe(Math.min(size - from.offset, LONGEST_LINE_BYTES + CHUNK_BYTES));
  let { offset, crc } = from;
  let held = 0;
  let isSkipping = false;
  const consume = (bytes: number): void => {
    crc = crc32(buffer.subarray(0, bytes), crc);
    buffer.copyWithin(0, bytes, held);
    offset += bytes;
    held -= bytes;
  };

  while (offset + held < size) {
    const read = disk.readSync(fd, buffer, held, Math.min(CHUNK_BYTES, size - offset - held), offset + held);
    if (read === 0) break;
    held += read;
    const lastNewline = buffer.lastIndexOf(NEWLINE, held - 1);
    if (lastNewline >= 0) {
      const lines = buffer.toString("utf8", 0, lastNewline).split("\n");
      for (const line of isSkipping ? lines.slice(1) : lines) onLine(line);
      isSkipping = false;
      consume(lastNewline + 1);
    } else if (isSkipping || held > LONGEST_LINE_BYTES) {
      if (!isSkipping) onLine(buffer.toString("utf8", 0, held));
      isSkipping = true;
      consume(held);
    }
  }
  if (held === 0) return { offset, crc, midLine: isSkipping || (from.midLine && offset === from.offset) };
  const last = buffer.toString("utf8", 0, held);
  if (isTorn(last)) return { offset, crc, midLine: false };
  onLine(last);
  consume(held);
  return { offset, crc, midLine: true };
}

/** No proper prefix of a JSON object is JSON, so a last line that parses has lost only its newline. */
function isTorn(lastLine: string): boolean {
  try {
    JSON.parse(lastLine.trim() || "0");
    return false;
  } catch {
    return true;
  }
}

export function crcOfFirst(disk: Disk, fd: number, bytes: number): number {
  const buffer = Buffer.allocUnsafe(Math.min(bytes, 16 * CHUNK_BYTES));
  let crc = 0;
  for (let offset = 0; offset < bytes; ) {
    const read = disk.readSync(fd, buffer, 0, Math.min(buffer.length, bytes - offset), offset);
    if (read === 0) return Number.NaN;
    crc = crc32(buffer.subarray(0, read), crc);
    offset += read;
  }
  return crc;
}
