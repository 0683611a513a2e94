import { crc32 } from "node:zlib";
import { MAX_LINE_BYTES } from "@mission-ledger/core/limits";
import { type Disk, readAll } from "@mission-ledger/system/files";
import { unglued } from "../glued.ts";
import type { FileCursor } from "./cursor.ts";

const CHUNK_BYTES = 64 * 1024;
/** With room for a BOM, a carriage return and the newline. */
const LONGEST_LINE_BYTES = MAX_LINE_BYTES + 5;
const NEWLINE = 0x0a;

type Reach = Omit<FileCursor, "stamp">;

/**
 * Streams the lines between a cursor and `size`, and says how far it got: short of a torn last line. A line over the
 * limit is passed on cut just past it, so that it is refused without being held whole.
 */
export function readLines(disk: Disk, fd: number, from: Reach, size: number, onLine: (line: string) => void): Reach {
  const buffer = Buffer.allocUnsafe(Math.min(size - from.offset, LONGEST_LINE_BYTES));
  let { offset, crc, midLine } = from;
  // Readers take no lock. Each line comes from one read, or a torn tail could be joined to the line that replaces it.
  const readUpTo = (bytes: number): Buffer =>
    readAll(disk, fd, buffer.subarray(0, Math.min(bytes, size - offset)), offset);

  while (offset < size) {
    let bytes = readUpTo(CHUNK_BYTES);
    if (bytes.length === CHUNK_BYTES && !bytes.includes(NEWLINE)) bytes = readUpTo(LONGEST_LINE_BYTES);
    if (bytes.length === 0) break;
    const lastNewline = bytes.lastIndexOf(NEWLINE);
    const text = bytes.toString("utf8", 0, lastNewline < 0 ? bytes.length : lastNewline);
    if (lastNewline < 0 && !midLine && bytes.length < LONGEST_LINE_BYTES && isTorn(text)) break;
    const lines = text.split("\n");
    for (const line of midLine ? lines.slice(1) : lines) onLine(line);
    midLine = lastNewline < 0;
    if (!midLine) bytes = bytes.subarray(0, lastNewline + 1);
    crc = crc32(bytes, crc);
    offset += bytes.length;
  }
  return { offset, crc, midLine };
}

/**
 * No proper prefix of a JSON object is JSON. So a last line that parses has lost only its newline, and one with a
 * whole line inside it is damaged: to take it for torn would lose that event.
 */
function isTorn(lastLine: string): boolean {
  return ![lastLine.trim() || "0", ...unglued(lastLine)].some(isJson);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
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
