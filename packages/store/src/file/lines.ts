import { isJson } from "@mission-ledger/core/json";
import { MAX_LINE_BYTES } from "@mission-ledger/core/limits";
import { type Disk, NO_FILE, readAll } from "@mission-ledger/system/files";
import { embeddedLines } from "../embedded-lines.ts";

/** How far a file has been read, and enough to tell whether those bytes are still there. */
export interface FileCursor {
  offset: number;
  /** Of every byte before `offset`. */
  crc: number;
  /** Whether the last line before `offset` lacks its newline. */
  midLine: boolean;
  /** The file as it was then. Any write changes it, since a program can't set a file's ctime. */
  stamp: string;
}

export const START: FileCursor = { offset: 0, crc: 0, midLine: false, stamp: NO_FILE };

export function writeCursor({ offset, crc, midLine, stamp }: FileCursor): string {
  return `${offset}:${crc}:${Number(midLine)}:${stamp}`;
}

export function readCursor(text: string | undefined): FileCursor | undefined {
  const [, offset, crc, midLine, stamp] = /^(\d+):(\d+):([01]):(\S+)/.exec(text ?? "") ?? [];
  return stamp === undefined
    ? undefined
    : { offset: Number(offset), crc: Number(crc), midLine: midLine === "1", stamp };
}

/** How much of the file, as it was when it was read, lay beyond the cursor: a torn last line. */
export function tornBytes(cursor: string): number {
  const { offset, stamp } = readCursor(cursor) ?? START;
  return Number(stamp.split(".")[1] ?? offset) - offset;
}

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
  return ![lastLine.trim() || "0", ...embeddedLines(lastLine)].some(isJson);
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

/** It is slow to load, and a command that finds the ledger as its writer left it has no use for it. */
let zlib: typeof import("node:zlib") | undefined;

export function crc32(bytes: Buffer, crc: number): number {
  zlib ??= process.getBuiltinModule("node:zlib");
  return zlib.crc32(bytes, crc);
}
