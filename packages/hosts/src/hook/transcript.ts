import { fstatSync, readSync } from "node:fs";
import { ifExists, realDisk, withFile } from "@mission-ledger/system/files";

const TAIL_BYTES = 256 * 1024;
/** Quotes inside a message are escaped, so this matches only an entry that Claude Code made. */
const INTERRUPTION = '"text":"[Request interrupted by user';

/** Claude Code calls no hook for Escape, but leaves an entry in its transcript. */
export function wasInterruptedSince(transcript: string, since: string): boolean {
  const tail = ifExists(() =>
    withFile(realDisk, transcript, "r", (fd) => {
      const buffer = Buffer.alloc(TAIL_BYTES);
      const from = Math.max(0, fstatSync(fd).size - TAIL_BYTES);
      return buffer.toString("utf8", 0, readSync(fd, buffer, 0, TAIL_BYTES, from));
    }),
  );
  const entry = tail?.split("\n").findLast((line) => line.includes(INTERRUPTION));
  return Date.parse(/"timestamp":"([^"]+)"/.exec(entry ?? "")?.[1] ?? "") > Date.parse(since);
}
