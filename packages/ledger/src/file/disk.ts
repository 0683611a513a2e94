import { closeSync, fstatSync, fsyncSync, ftruncateSync, openSync, readSync, statSync, writeSync } from "node:fs";

export const realDisk = { closeSync, fstatSync, fsyncSync, ftruncateSync, openSync, readSync, statSync, writeSync };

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

export function withFile<Value>(disk: Disk, path: string, flags: string, use: (fd: number) => Value): Value {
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

/** A new file's name is durable only once its folder is. Windows can't sync a folder. */
export function syncFolder(disk: Disk, folder: string): void {
  if (process.platform !== "win32") withFile(disk, folder, "r", disk.fsyncSync);
}
