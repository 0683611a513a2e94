import type { BigIntStats } from "node:fs";
import { type Disk, readAll, stampOf, writeAll } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import type { FileCursor } from "./lines.ts";
import { crc32 } from "./lines.ts";

/** Matches no file, so the next read checks every byte. */
const UNKNOWN_STAMP = "unknown";

/**
 * Saves what follows `offset` under `local/`, and then cuts it off. The caller holds the lock. False if the tail has
 * grown meanwhile: then its writer is alive, and has no lock, or one on a file that was deleted.
 */
export function removeTornTail(disk: Disk, fd: number, offset: number, size: number, local: LocalFolder): boolean {
  local.rescue("torn-line", readAll(disk, fd, Buffer.alloc(size - offset), offset), disk);
  if (Number(disk.fstatSync(fd, { bigint: true }).size) !== size) return false;
  disk.ftruncateSync(fd, offset);
  // Otherwise a power cut could leave the torn bytes with the end of a new line after them.
  disk.fsyncSync(fd);
  return true;
}

/** Writes lines at the end of a file, which is at `from`, and returns once they are durable. The caller holds the lock. */
export function appendLines(
  disk: Disk,
  fd: number,
  before: BigIntStats,
  from: FileCursor,
  lines: string[],
): FileCursor {
  const bytes = Buffer.from(`${from.midLine ? "\n" : ""}${lines.join("\n")}\n`);
  const offset = from.offset + bytes.length;
  try {
    writeAll(disk, fd, bytes);
    setUniqueTime(disk, fd);
    const after = disk.fstatSync(fd, { bigint: true });
    // Git and editors take no lock.
    if (after.nlink === 0n && before.nlink > 0n) throw replacedError();
    disk.fsyncSync(fd);
    const stamp = Number(after.size) === offset ? stampOf(after) : UNKNOWN_STAMP;
    return { offset, crc: crc32(bytes, from.crc), midLine: false, stamp };
  } catch (error) {
    // After a failed fsync the kernel may drop these pages, which would leave a hole before later events.
    disk.ftruncateSync(fd, from.offset);
    throw error;
  }
}

/** The kernel's clock for files moves in steps of milliseconds, so an edit of the same length could keep the stamp. */
function setUniqueTime(disk: Disk, fd: number): void {
  const seconds = (Date.now() - Math.random()) / 1000;
  try {
    disk.futimesSync(fd, seconds, seconds);
  } catch {
    // Only a file's owner may set its times.
  }
}

/** Whether the file has such a time, and the file system keeps it finely. Any plain write would then replace it. */
export function hasUniqueTime(stats: BigIntStats | undefined): boolean {
  return stats !== undefined && stats.mtimeNs !== stats.ctimeNs && stats.mtimeNs % 1_000_000n !== 0n;
}

function replacedError(): Error {
  const message = "Another program replaced the ledger while it was being written. Run the command again.";
  return Object.assign(new Error(message), { code: "ESTALE" });
}
