import { type BigIntStats, constants, existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Disk, ifExists, NO_FILE, realDisk, stampOf, syncFolder, withFile } from "@mission-ledger/system/files";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import type { Append, SnapshotCache, Store } from "../store.ts";
import { appendLines, hasUniqueTime, removeTornTail } from "./append.ts";
import { KeptFile } from "./kept-file.ts";
import { crcOfFirst, type FileCursor, readCursor, readLines, START, writeCursor } from "./lines.ts";

export const MISSION_FOLDER = ".mission";

/** Timestamps may be coarse, and hide a write that closely follows another. Up to this size, a checksum makes sure. */
const ALWAYS_CHECKSUM_BYTES = 1024 * 1024;
const RECEIPT_LENGTH = 128;
/** A lock file that is deleted goes unnoticed for this long, which is about what one sync takes on many disks. */
const LOCK_KEPT_MS = 5;
const APPEND_TO_EXISTING = constants.O_RDWR | constants.O_APPEND;

/** A command that only reads has no use for it. */
let locking: typeof import("@mission-ledger/system/lock") | undefined;

/**
 * A ledger in a file. Each writer leaves its cursor in the lock file as a receipt, so that other readers can tell an
 * append from a rewrite without going through the whole file.
 */
export class LedgerFile implements Store {
  readonly path: string;
  readonly local: LocalFolder;
  readonly snapshots: SnapshotCache;
  readonly #disk: Disk;
  readonly #lockName: string;
  readonly #lockPath: string;
  readonly #file: KeptFile;
  readonly #lock = new KeptFile(realDisk, LOCK_KEPT_MS);
  /** The last cursor that it gave. */
  #last: { cursor: string; place: FileCursor } | undefined;
  /** Where its last append ended. */
  #appended: FileCursor | undefined;
  #hasSyncedFolders = false;

  constructor(path: string, { local, disk = realDisk }: { local?: LocalFolder; disk?: Disk } = {}) {
    this.path = resolve(path);
    this.local = local ?? new LocalFolder(join(dirname(this.path), "local"));
    this.#disk = disk;
    this.#lockName = `${basename(path)}.lock`;
    this.#lockPath = join(this.local.path, this.#lockName);
    this.#file = new KeptFile(disk);
    const snapshot = `${basename(path)}.snapshot`;
    this.snapshots = {
      load: async (): Promise<string | undefined> => this.local.read(snapshot),
      save: async (text: string): Promise<void> => this.local.replace(snapshot, text),
    };
  }

  async read(cursor: string | undefined, onLine: (line: string) => void): Promise<string | null> {
    const from = cursor === undefined ? START : this.#placeOf(cursor);
    if (!from) return null;
    const stats = this.#stat();
    const stamp = stampOf(stats);
    if (stamp === NO_FILE) return from.offset === 0 ? writeCursor(START) : null;
    const isTrusted = from === this.#last?.place || from.offset > ALWAYS_CHECKSUM_BYTES;
    if (cursor !== undefined && stamp === from.stamp && (isTrusted || hasUniqueTime(stats))) return cursor;

    const reached = withFile(this.#disk, this.path, "r", (fd) => this.#readOn(fd, from, isTrusted, onLine));
    this.#last = undefined;
    return reached ? this.#cursorAt(reached) : null;
  }

  #readOn(fd: number, from: FileCursor, isTrusted: boolean, onLine: (line: string) => void): FileCursor | undefined {
    const stats = this.#disk.fstatSync(fd, { bigint: true });
    const [size, stamp] = [Number(stats.size), stampOf(stats)];
    if (size < from.offset || (from.midLine && size > from.offset)) return undefined;
    const receipt = isTrusted && from.offset > 0 ? readCursor(this.local.read(this.#lockName)) : undefined;
    const vouched = receipt?.stamp === stamp ? receipt : undefined;
    if (!vouched) this.#hasSyncedFolders = false;
    if (!vouched && crcOfFirst(this.#disk, fd, from.offset) !== from.crc) return undefined;
    const reach = readLines(this.#disk, fd, from, size, onLine);
    // A checksum carried on through the new lines meets the writer's only if the old lines were the same too.
    return vouched && vouched.crc !== reach.crc ? undefined : { ...reach, stamp };
  }

  append({ lines, cursor }: Pick<Append, "lines" | "cursor">): Promise<string | null> {
    return this.whileLocked((lock) => {
      const from = this.#placeOf(cursor);
      this.#appended = from && (this.#appendAgain(from, lines) ?? this.#openAndAppend(from, lines));
      if (!this.#appended) return null;
      const next = this.#cursorAt(this.#appended);
      leaveReceipt(this.#disk, lock, next);
      return next;
    });
  }

  /** Runs `work`, which must not be asynchronous, while no other writer can. */
  async whileLocked<Value>(work: (lock: number) => Value): Promise<Value> {
    locking ??= await import("@mission-ledger/system/lock");
    const { ifUnlocked, OPEN_TO_LOCK, untilUnlocked } = locking;
    const withLock = (fd: number): { value: Value } | undefined => ifUnlocked(fd, work);
    const attempt = (): { value: Value } | undefined => {
      const path = existsSync(this.#lockPath) ? this.#lockPath : this.local.place(this.#lockName);
      return this.#lock.open(path, OPEN_TO_LOCK, withLock);
    };
    const done = this.#lock.ifKept(withLock);
    return done ? done.value : untilUnlocked(attempt);
  }

  #stat(): BigIntStats | undefined {
    return this.#disk.statSync(this.path, { bigint: true, throwIfNoEntry: false });
  }

  #placeOf(cursor: string): FileCursor | undefined {
    return cursor === this.#last?.cursor ? this.#last.place : readCursor(cursor);
  }

  #cursorAt(place: FileCursor): string {
    this.#last = { cursor: writeCursor(place), place };
    return this.#last.cursor;
  }

  /** Undefined unless the file is still open, and just as the last append left it. */
  #appendAgain(from: FileCursor, lines: string[]): FileCursor | undefined {
    if (from !== this.#appended) return undefined;
    return this.#file.ifKept((fd) => {
      const stats = this.#stat();
      return stats && stampOf(stats) === from.stamp ? appendLines(this.#disk, fd, stats, from, lines) : undefined;
    });
  }

  #openAndAppend(from: FileCursor, lines: string[]): FileCursor | undefined {
    this.#appended = undefined;
    const appendWith = (flags: string | number): FileCursor | undefined =>
      this.#file.open(this.path, flags, (fd) => this.#appendAt(fd, from, lines));
    // If git has taken the file away, an empty one in its place would stop git from bringing it back.
    return from.offset === 0 ? appendWith("a+") : ifExists(() => appendWith(APPEND_TO_EXISTING));
  }

  #appendAt(fd: number, from: FileCursor, lines: string[]): FileCursor | undefined {
    const stats = this.#disk.fstatSync(fd, { bigint: true });
    const size = Number(stats.size);
    if (size === 0 ? from.offset > 0 : stampOf(stats) !== from.stamp) return undefined;
    if (size === 0 && basename(dirname(this.path)) === MISSION_FOLDER) writeGitAttributes(this.path);
    // Not only for a new file: git makes a new one at each checkout, and syncs no folder.
    if (size === 0 || !this.#hasSyncedFolders) this.#syncFolders(size === 0 ? Number.POSITIVE_INFINITY : 2);
    if (size > from.offset && !removeTornTail(this.#disk, fd, from.offset, size, this.local)) return undefined;
    return appendLines(this.#disk, fd, stats, from, lines);
  }

  #syncFolders(levels: number): void {
    for (let path = this.path, left = levels; left > 0 && dirname(path) !== path; path = dirname(path), left--) {
      syncFolder(this.#disk, dirname(path));
    }
    this.#hasSyncedFolders = true;
  }
}

/** Git is to store the file as it is, whatever the repository says of others like it, such as `*.jsonl filter=lfs`. */
const AS_IT_IS = "!filter !working-tree-encoding !diff -ident text eol=lf";

/** So that a merge keeps both branches' lines. It brings an earlier release's line up to date, and keeps a person's. */
export function writeGitAttributes(ledgerPath: string): void {
  const [path, name] = [join(dirname(ledgerPath), ".gitattributes"), basename(ledgerPath)];
  const ours = [`${name} ${AS_IT_IS} merge=union`, `.gitattributes ${AS_IT_IS}`];
  const lines = ifExists(() => readFileSync(path, "utf8"))?.split(/\r?\n/) ?? [];
  if (lines.includes(ours[0] as string)) return;
  const theirs = lines.filter((line) => line !== "" && line !== `${name} text eol=lf merge=union`);
  writeFileSync(path, `${[...theirs, ...ours].join("\n")}\n`);
  // Git looks again only at a file that seems to have changed, and would go on committing what a filter made of it.
  if (lines.length > 0) ifExists(() => utimesSync(ledgerPath, new Date(), new Date()));
}

function leaveReceipt(disk: Disk, lock: number, cursor: string): void {
  try {
    disk.writeSync(lock, cursor.padEnd(RECEIPT_LENGTH), 0);
  } catch {
    // The append is durable. Without a receipt, other readers checksum the file.
  }
}
