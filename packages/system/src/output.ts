import { closeSync, fstatSync, openSync, readSync, writeSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { ifExists, realDisk, withFile } from "./files.ts";

const KEPT_AT_EACH_END = 256 * 1024;

/** The last so many bytes of a stream. */
export class Tail {
  readonly #most: number;
  #chunks: Buffer[] = [];
  #held = 0;

  constructor(most: number) {
    this.#most = most;
  }

  add(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#held += chunk.length;
    if (this.#held < 4 * this.#most) return;
    this.#chunks = [this.bytes()];
    this.#held = this.#most;
  }

  bytes(): Buffer {
    return Buffer.concat(this.#chunks).subarray(-this.#most);
  }
}

/** A command's output in a file of bounded size: its start as it comes, and its end once it is over. */
export class OutputLog {
  readonly #fd: number;
  readonly #tail = new Tail(KEPT_AT_EACH_END);
  #total = 0;

  constructor(path: string) {
    this.#fd = openSync(path, "w");
  }

  add(chunk: Buffer): void {
    const room = Math.max(0, KEPT_AT_EACH_END - this.#total);
    this.#total += chunk.length;
    if (room > 0) this.#write(chunk.subarray(0, room));
    if (chunk.length > room) this.#tail.add(chunk.subarray(room));
  }

  close(): void {
    const leftOut = this.#total - 2 * KEPT_AT_EACH_END;
    if (leftOut > 0) this.#write(Buffer.from(`\n[${leftOut} bytes left out]\n`));
    this.#write(this.#tail.bytes());
    closeSync(this.#fd);
  }

  #write(bytes: Buffer): void {
    try {
      writeSync(this.#fd, bytes);
    } catch {
      // A full disk must not crash the runner from a stream's handler, with the child still running.
    }
  }
}

export function endOfLog(path: string, bytes: number): string | undefined {
  const readEnd = (fd: number): string => {
    const { size } = fstatSync(fd);
    const end = Buffer.alloc(Math.min(size, bytes));
    readSync(fd, end, 0, end.length, size - end.length);
    return end.toString();
  };
  return ifExists(() => withFile(realDisk, path, "r", readEnd));
}

export interface LineSplitter {
  add(chunk: Buffer): void;
  end(): void;
}

/** Unlike readline, it keeps only the start of a very long line, so output with no newline costs no memory. */
export function splitLines(longest: number, onLine: (line: string) => void): LineSplitter {
  const decoder = new StringDecoder();
  let open = "";
  const extend = (text: string): string => (open.length < longest ? open + text : open);
  return {
    add(chunk: Buffer): void {
      const parts = decoder.write(chunk).split("\n");
      const rest = parts.pop() ?? "";
      for (const part of parts) {
        onLine(extend(part));
        open = "";
      }
      open = extend(rest);
    },
    end(): void {
      const last = extend(decoder.end());
      if (last !== "") onLine(last);
    },
  };
}
