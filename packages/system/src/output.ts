import { closeSync, fstatSync, openSync, readSync, writeSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { plain } from "@mission-ledger/core/plain";
import { ifExists, realDisk, withFile } from "./files.ts";
import { maskSecrets, safeCut } from "./secrets.ts";

const KEPT_AT_EACH_END = 256 * 1024;
/** How far beyond a cut to look for the rest of a secret. */
const MARGIN = 16 * 1024;
const LONGEST_COLOUR_CODE = 64;
const LAST_WORDS_LENGTH = 500;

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
    if (this.#held < 4 * (this.#most + MARGIN)) return;
    this.#held = this.#most + MARGIN;
    this.#chunks = [Buffer.concat(this.#chunks).subarray(-this.#held)];
  }

  /** As they came, for reading a value from. What is kept or shown comes from `text`. */
  bytes(): Buffer {
    return Buffer.concat(this.#chunks).subarray(-this.#most);
  }

  /** Masked, even where a secret begins before the bytes that are kept. */
  text(): string {
    const held = Buffer.concat(this.#chunks).subarray(-this.#most - MARGIN);
    if (held.length <= this.#most) return maskSecrets(held.toString());
    const whole = plain(held.toString());
    const start = whole.length - plain(held.subarray(-this.#most).toString()).length;
    return maskSecrets(whole.slice(safeCut(whole, Math.max(0, start))));
  }
}

/** A command's output, masked, in a file of bounded size: its start line by line, and its end once it is over. */
export class OutputLog {
  readonly #fd: number;
  readonly #tail = new Tail(KEPT_AT_EACH_END);
  /** Each stream's unfinished line, which may end in the first half of a secret. */
  readonly #open = new Map<string, Buffer>();
  #received = 0;
  #total = 0;
  /** What a full disk had no room for. It may say so, and there may be room by the end. */
  #unwritten = Buffer.alloc(0);

  constructor(path: string) {
    this.#fd = openSync(path, "w");
  }

  add(chunk: Buffer, stream = "stdout"): void {
    this.#received += chunk.length;
    const bytes = Buffer.concat([this.#open.get(stream) ?? Buffer.alloc(0), chunk]);
    const end = bytes.lastIndexOf("\n") + 1;
    if (end > 0) this.#keep(bytes.subarray(0, end));
    const open = bytes.subarray(end);
    this.#open.set(stream, open.length > 4 * MARGIN ? this.#keepMostOf(open) : open);
  }

  close(): void {
    for (const open of this.#open.values()) this.#keep(open);
    const leftOut = this.#total - 2 * KEPT_AT_EACH_END;
    if (leftOut > 0) this.#write(Buffer.from(`\n[${leftOut} bytes left out]\n`));
    this.#write(Buffer.from(this.#tail.text()));
    closeSync(this.#fd);
  }

  /** Of a line too long to hold. Gives the rest. */
  #keepMostOf(line: Buffer): Buffer {
    // Control characters are dropped below, so an endless line of them would never fill the start.
    if (this.#total >= KEPT_AT_EACH_END || this.#received > 8 * KEPT_AT_EACH_END) {
      this.#keep(line);
      return Buffer.alloc(0);
    }
    // The last character or colour code may be unfinished.
    const lastCode = line.indexOf("\u001b", -LONGEST_COLOUR_CODE);
    const end = lastCode >= 0 ? lastCode : line.findLastIndex((byte) => byte < 0x80 || byte >= 0xc0);
    const text = plain(line.subarray(0, end).toString());
    const cut = safeCut(text, Math.max(0, text.length - MARGIN));
    this.#keep(Buffer.from(text.slice(0, cut)));
    return Buffer.concat([Buffer.from(text.slice(cut)), line.subarray(end)]);
  }

  /** Most of what follows the start is never written, so the tail masks what is left of it. */
  #keep(raw: Buffer): void {
    const room = Math.max(0, KEPT_AT_EACH_END - this.#total);
    const bytes = room > 0 ? Buffer.from(maskSecrets(raw.toString())) : raw;
    this.#total += bytes.length;
    if (room > 0 && bytes.length > 0) this.#write(bytes.subarray(0, room));
    if (bytes.length > room) this.#tail.add(bytes.subarray(room));
  }

  #write(bytes: Buffer): void {
    this.#unwritten = Buffer.concat([this.#unwritten, bytes]);
    try {
      this.#unwritten = this.#unwritten.subarray(writeSync(this.#fd, this.#unwritten));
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

/** Whether the text of an `OutputLog` lacks its middle. */
export function isCutInTheMiddle(log: string): boolean {
  return /^\[\d+ bytes left out\]$/m.test(log);
}

/** The end of a command's output, in whole lines, or else whole words. */
export function lastWords(output: string): string {
  const text = plain(maskSecrets(output)).trim();
  if (text.length <= LAST_WORDS_LENGTH) return text;
  const end = text.slice(-LAST_WORDS_LENGTH);
  return `…${end.slice(Math.max(0, end.includes("\n") ? end.indexOf("\n") : end.indexOf(" ")))}`;
}
