import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Disk, realDisk, syncFolder, withFile, writeAll, writeIfMissing } from "./files.ts";

/** The folder in it for what was taken from somewhere else. Only a person deletes from there. */
export const SAVED = "saved";

/** A folder for what is not committed. It ignores itself. Its caches come back if deleted, but `saved/` and session records don't. */
export class LocalFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  /** The path of a file in it, with the folders made. */
  place(name: string): string {
    const path = join(this.path, name);
    mkdirSync(dirname(path), { recursive: true });
    writeIfMissing(join(this.path, ".gitignore"), "*\n");
    return path;
  }

  /** Undefined if it can't be read, for any reason. */
  read(name: string): string | undefined {
    try {
      return readFileSync(join(this.path, name), "utf8");
    } catch {
      return undefined;
    }
  }

  /** A reader sees the old text or the new, never a part. */
  replace(name: string, text: string): void {
    const draft = this.place(`${name}.${process.pid}.tmp`);
    try {
      writeFileSync(draft, text);
      renameSync(draft, join(this.path, name));
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
  }

  cached<Value>(name: string): Value | undefined {
    return fromCheckedJson(this.read(name));
  }

  /** Does nothing where there is no ledger's folder yet, or nothing can be written. */
  cache(name: string, value: unknown): void {
    try {
      if (existsSync(dirname(this.path))) writeFileSync(this.place(name), toCheckedJson(value));
    } catch {
      // Without the cache the answers are the same, and slower.
    }
  }

  /** Keeps bytes durably, under a new name, before they are removed from somewhere else. Returns the path. */
  rescue(name: string, bytes: Buffer, disk: Disk = realDisk): string {
    const path = this.#placeToSave(name);
    withFile(disk, path, "wx", (fd) => {
      writeAll(disk, fd, bytes);
      disk.fsyncSync(fd);
    });
    return this.#withFoldersSynced(path, disk);
  }

  /** The same for a whole file, of any size. */
  rescueFile(source: string): string {
    const path = this.#placeToSave(basename(source));
    copyFileSync(source, path, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    // The copy has its source's mode, and Windows syncs only a file that is open for writing.
    chmodSync(path, 0o600);
    withFile(realDisk, path, "r+", realDisk.fsyncSync);
    return this.#withFoldersSynced(path, realDisk);
  }

  #placeToSave(name: string): string {
    return this.place(join(SAVED, `${Date.now()}-${Math.random().toString(36).slice(2, 8)}-${name}`));
  }

  #withFoldersSynced(saved: string, disk: Disk): string {
    for (const folder of [dirname(saved), this.path, dirname(this.path)]) syncFolder(disk, folder);
    return saved;
  }
}

declare const BUILD_ID: string | undefined;

/** A hash of the sources, set by the build, so that one release never trusts what another has cached. */
const BUILD = typeof BUILD_ID === "string" ? BUILD_ID : "source";

/** JSON for a cache, behind a checksum of itself and of this build. */
export function toCheckedJson(value: unknown): string {
  const json = JSON.stringify(value);
  return `${checksum(json)}\n${json}`;
}

/** Undefined if the text is cut short, edited, or from another build. */
export function fromCheckedJson<Value>(text: string | undefined): Value | undefined {
  const lineEnd = text?.indexOf("\n") ?? -1;
  if (text === undefined || lineEnd < 0) return undefined;
  const json = text.slice(lineEnd + 1);
  return text.slice(0, lineEnd) === checksum(json) ? JSON.parse(json) : undefined;
}

/** After FNV, by words. A cache is short, and loading `node:zlib` or `node:crypto` would take longer than this does. */
function checksum(json: string): string {
  const words = new Int32Array(Math.ceil(Buffer.byteLength(json) / 4));
  Buffer.from(words.buffer).write(json);
  let sum = 0x811c9dc5 | 0;
  for (let at = 0; at < words.length; at++) sum = Math.imul(sum ^ (sum >>> 15) ^ (words[at] as number), 0x01000193);
  return `${BUILD} ${sum}`;
}
