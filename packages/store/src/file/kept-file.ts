import type { BigIntStats } from "node:fs";
import type { Disk } from "@mission-ledger/system/files";

/** Windows won't let git replace a file that is open. */
const MAY_KEEP = process.platform !== "win32";

interface Opened {
  fd: number;
  stats: BigIntStats;
}

/** A file that stays open until the program next waits for something, so that a burst of appends opens it once. */
export class KeptFile {
  readonly #disk: Disk;
  readonly #path: string;
  #kept: Opened | undefined;

  constructor(disk: Disk, path: string) {
    this.#disk = disk;
    this.#path = path;
  }

  /** Runs `work` on the file that is now at the path, and calls `open` unless that is the one that is kept. */
  use<Value>(open: () => number, work: (fd: number, stats: BigIntStats) => Value): Value {
    const { fd, stats } = this.#ifStillThere() ?? this.#keep(open);
    try {
      return work(fd, stats);
    } finally {
      if (!MAY_KEEP) this.#close();
    }
  }

  #ifStillThere(): Opened | undefined {
    if (!this.#kept) return undefined;
    const { fd, stats: then } = this.#kept;
    const now = this.#disk.statSync(this.#path, { bigint: true, throwIfNoEntry: false });
    const isSame = now?.ino === then.ino && now.birthtimeNs === then.birthtimeNs && now.mode === then.mode;
    return isSame ? { fd, stats: now } : undefined;
  }

  #keep(open: () => number): Opened {
    this.#close();
    const fd = open();
    setImmediate(() => this.#close());
    this.#kept = { fd, stats: this.#disk.fstatSync(fd, { bigint: true }) };
    return this.#kept;
  }

  #close(): void {
    const fd = this.#kept?.fd;
    this.#kept = undefined;
    if (fd !== undefined) this.#disk.closeSync(fd);
  }
}
