import { writeSync } from "node:fs";
import { plain } from "@mission-ledger/core/plain";
import { errorCode } from "@mission-ledger/system/files";

const FULL_PIPE_PAUSE_MS = 5;
/** The reader has closed the pipe, or the terminal has hung up. */
const NOBODY_LISTENS = ["EPIPE", "EIO", "EOF", "ECONNRESET"];

/** Writes straight to the descriptor: setting up `process.stdout` costs a tenth of Node's start. */
function write(fd: 1 | 2, text: string): boolean {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      const code = errorCode(error) ?? "";
      if (code === "EAGAIN") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_PAUSE_MS);
      else if (fd === 2 || NOBODY_LISTENS.includes(code)) return false;
      else throw error;
    }
  }
  return true;
}

/** A line on stdout. Returns false once nobody is reading. */
export function print(text: string): boolean {
  return write(1, `${text}\n`);
}

/** A line of progress on stderr. */
export function say(text: string): void {
  write(2, `${plain(text)}\n`);
}

export function warn(text: string): void {
  say(`warning: ${text}`);
}
