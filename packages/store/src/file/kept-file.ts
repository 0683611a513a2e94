import type { Disk } from "@mission-ledger/system/files";

/** For the whole process, since one burst may go through thousands of ledgers. Windows won't let git replace an open file. */
const MOST_KEPT = process.platform === "win32" ? 0 : 8;

/** A file that stays open until the event loop's next turn, so that a burst of appends opens it once. */
export class KeptFile {
  /** Oldest first. */
  static readonly #all = new Set<KeptFile>();
  readonly #disk: Disk;
  readonly #longestMs: number;
  #kept: { fd: number; until: number } | undefined;
  #isInUse = false;

  constructor(disk: Disk, longestMs = Number.POSITIVE_INFINITY) {
    this.#disk = disk;
    this.#longestMs = longestMs;
  }

  /** Runs `work` on the file that is now at `path`, and keeps that open. */
  open<Value>(path: string, flags: string | number, work: (fd: number) => Value): Value {
    const fd = this.#disk.openSync(path, flags);
    const earlier = this.#kept;
    this.#kept = { fd, until: Date.now() + this.#longestMs };
    if (KeptFile.#all.size === 0) setImmediate(KeptFile.#closeAllBut, 0);
    KeptFile.#all.add(this);
    try {
      if (earlier) this.#disk.closeSync(earlier.fd);
      return this.#use(fd, work);
    } finally {
      KeptFile.#closeAllBut(MOST_KEPT);
    }
  }

  /** Runs `work` on the file from the last `open`, if that is still kept. Another may have taken its place since. */
  ifKept<Value>(work: (fd: number) => Value): Value | undefined {
    return this.#kept && Date.now() < this.#kept.until ? this.#use(this.#kept.fd, work) : undefined;
  }

  #use<Value>(fd: number, work: (fd: number) => Value): Value {
    this.#isInUse = true;
    try {
      return work(fd);
    } finally {
      this.#isInUse = false;
    }
  }

  static #closeAllBut(most: number): void {
    for (const file of KeptFile.#all) {
      if (KeptFile.#all.size <= most) return;
      const kept = file.#isInUse ? undefined : file.#kept;
      if (!kept) continue;
      KeptFile.#all.delete(file);
      file.#kept = undefined;
      file.#disk.closeSync(kept.fd);
    }
  }
}
