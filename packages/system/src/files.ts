import {
  type BigIntStats,
  chmodSync,
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  futimesSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";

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

/** A file that a person or an agent wrote, without its BOM; or why it can't be taken. Undefined if there is none. */
export function readText(path: string, maxBytes: number): { text: string } | { error: string } | undefined {
  const stats = ifExists(() => statSync(path));
  if (!stats) return undefined;
  if (!stats.isFile()) return { error: "is not a file" };
  if (stats.size > maxBytes) return { error: `is larger than the limit of ${maxBytes / 1024 / 1024} MiB` };
  const bytes = readFileSync(path);
  try {
    return { text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch {
    return { error: "is not UTF-8 text. Save it as UTF-8" };
  }
}

/** By its owner, which is all that git records. */
export function isExecutable(mode: number): boolean {
  return (mode & 0o100) !== 0;
}

/** On a file system without modes, either every file may run, even `plainFile`, or none can be made to. */
export function hasModes(scratchFolder: string, plainFile: string): boolean {
  const probe = join(scratchFolder, "executable");
  if (!existsSync(probe)) writeFileSync(probe, "", { mode: 0o755 });
  const mayRun = (path: string): boolean => isExecutable(ifExists(() => statSync(path))?.mode ?? 0);
  return mayRun(probe) && !mayRun(plainFile);
}

export const NO_FILE = "none";

/** Any write changes it, since a program can't set a file's ctime. */
export function stampOf(stats: BigIntStats | undefined): string {
  return stats ? `${stats.ino}.${stats.size}.${stats.mtimeNs}.${stats.ctimeNs}` : NO_FILE;
}

/** The nearest folder, from `start` upward, that has one of these in it. */
export function folderWith(start: string, ...names: string[]): string | undefined {
  return nearest(start, (folder) => names.some((name) => existsSync(join(folder, name))));
}

export function nearest(start: string, isIt: (folder: string) => boolean): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (isIt(folder)) return folder;
    if (dirname(folder) === folder) return undefined;
  }
}

/** Replaces a person's file all at once. A link to it stays, as into a repository of dotfiles, and so does its mode. */
export function replaceFile(path: string, text: string): void {
  const target = ifExists(() => realpathSync(path)) ?? path;
  const mode = statSync(target, { throwIfNoEntry: false })?.mode;
  const draft = `${target}.${process.pid}.tmp`;
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(draft, text, { mode });
  if (mode !== undefined) chmodSync(draft, mode);
  renameSync(draft, target);
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    // Any word may be tried here, such as one that is too long for a name.
    return false;
  }
}
