import {
  closeSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  futimesSync,
  openSync,
  readSync,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";

export const realDisk = {
  closeSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  futimesSync,
  openSync,
  readSync,
  statSync,
  writeSync,
};

/** The calls that durability rests on. The simulator passes its own, to make them fail. */
export type Disk = typeof realDisk;

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** Undefined if there is no such file. */
export function ifExists<Value>(use: () => Value): Value | undefined {
  try {
    return use();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export function withFile<Value>(disk: Disk, path: string, flags: string | number, use: (fd: number) => Value): Value {
  const fd = disk.openSync(path, flags);
  try {
    return use(fd);
  } finally {
    disk.closeSync(fd);
  }
}

/** A write may take only part of what it is given. */
export function writeAll(disk: Disk, fd: number, bytes: Buffer): void {
  for (let written = 0; written < bytes.length; ) written += disk.writeSync(fd, bytes, written);
}

/** Fills `buffer` from `position`, and gives the part that the file had bytes for. */
export function readAll(disk: Disk, fd: number, buffer: Buffer, position: number): Buffer {
  let filled = 0;
  for (let read = -1; read !== 0 && filled < buffer.length; filled += read) {
    read = disk.readSync(fd, buffer, filled, buffer.length - filled, position + filled);
  }
  return buffer.subarray(0, filled);
}

/** An empty file counts as missing, since that is what a crash or a full disk leaves. */
export function writeIfMissing(path: string, text: string): void {
  if (!statSync(path, { throwIfNoEntry: false })?.size) writeFileSync(path, text);
}

/** Some network file systems, and a folder that we may pass through but not list. */
const CANNOT_SYNC_A_FOLDER = ["EPERM", "EINVAL", "ENOTSUP", "EROFS", "EACCES"];

/** A new file's name is durable only once its folder is. Windows can't sync a folder. */
export function syncFolder(disk: Disk, folder: string): void {
  if (process.platform === "win32") return;
  try {
    withFile(disk, folder, "r", disk.fsyncSync);
  } catch (error) {
    if (!CANNOT_SYNC_A_FOLDER.includes(errorCode(error) ?? "")) throw error;
  }
}
