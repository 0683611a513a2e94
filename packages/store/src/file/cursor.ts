import { NO_FILE } from "@mission-ledger/system/files";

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
