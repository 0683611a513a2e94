import type { Disk } from "@mission-ledger/system/files";

/** Windows won't let git replace a file that is open. */
const MAY_KEEP = process.platform !== "win32";

/** A file that stays open until the program next waits for something, so that a burst of appends opens it once. */
export class KeptFile {
  readonly #disk: Disk;
  readonly #longestMs: number;
  #kept: { fd: number; until: number } | undefined;
  #willClose = false;

  constructor(disk: Disk, longestMs = Number.POSITIVE_INFINITY) {
    this.#disk = disk;
    this.#longestMs = longestMs;
  }

  /** The descriptor from the last `open`, if it is still kept. Another file may have taken its place since. */
  get fd(): number | undefined {
    return this.#kept && Date.now() < this.#kept.until ? this.#kept.fd : undefined;
  }

  /** Runs `work` on the file that is now at `path`, and keeps that open. */
  open<Value>(path: string, flags: string | number, work: (fd: number) => Value): Value {
    this.#close();
    const fd = this.#disk.openSync(path, flags);
    this.#kept = { fd, until: Date.now() + this.#longestMs };
    try {
      return work(fd);
    } finally {
      if (MAY_KEEP) this.#closeLater();
      else this.#close();
    }
  }

  #closeLater(): void {
    if (this.#willClose) return;
    this.#willClose = true;
    setImmediate(() => {
      this.#willClose = false;
      this.#close();
    });
  }

  #close(): void {
    const fd = this.#kept?.fd;
    this.#kept = undefined;
    if (fd !== undefined) this.#disk.closeSync(fd);
  }
}
