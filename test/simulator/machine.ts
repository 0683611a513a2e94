import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { realDisk } from "@mission-ledger/system/files";

/** What a dead process "throws". */
export class Crash extends Error {}

const CHANGES = ["openSync", "writeSync", "fsyncSync", "ftruncateSync", "futimesSync"];
const failure = (code) => Object.assign(new Error(`${code}: injected`), { code, isInjected: true });
export const bytesOf = (path) => (existsSync(path) ? readFileSync(path) : Buffer.alloc(0));

/** Real files, and a model of what a power cut would leave of them: only what was synced is safe. */
export class Machine {
  /** By path: the bytes at the last fsync, whether its folder was synced since it was made, and pages dropped. */
  #files = new Map();
  #random;
  #ignores;

  /** `ignores` is "file" or "folder" for a disk that only pretends to sync those, to show that the checks notice. */
  constructor(random, ignores) {
    this.#random = random;
    this.#ignores = ignores;
  }

  /**
   * The disk as one process sees it. Set `fault` to `{ kind, after }` and it strikes once `after` of the calls that it
   * applies to have gone well. `struck` then says so.
   */
  process() {
    const self = { fault: undefined, struck: false, isDead: false, disk: {} };
    const paths = new Map();
    const sizesBeforeWriting = new Map();
    const strikes = (kind) => {
      if (self.fault?.kind !== kind || self.fault.after-- > 0) return false;
      self.struck = true;
      return true;
    };
    const writePart = (fd, bytes, from, least) => {
      if (typeof bytes === "string") return realDisk.writeSync(fd, bytes.slice(0, this.#random.below(40)), from);
      return realDisk.writeSync(fd, bytes, from, least + this.#random.below(bytes.length - from));
    };
    const calls = {
      ...realDisk,
      openSync: (path, flags) => {
        if (flags !== "r" && !existsSync(path)) this.#files.set(path, { synced: Buffer.alloc(0), isNamed: false });
        const fd = realDisk.openSync(path, flags);
        paths.set(fd, path);
        sizesBeforeWriting.delete(fd);
        return fd;
      },
      writeSync: (fd, ...rest) => {
        const wasFull = self.struck;
        if (strikes("short-write")) return writePart(fd, ...rest, 1);
        if (!strikes("full-disk")) return realDisk.writeSync(fd, ...rest);
        if (wasFull) throw failure("ENOSPC");
        return writePart(fd, ...rest, 0);
      },
      fsyncSync: (fd) => this.#sync(paths.get(fd), strikes("failed-fsync"), sizesBeforeWriting.get(fd)),
      ftruncateSync: (fd, size) => {
        const file = this.#files.get(paths.get(fd));
        if (file?.dropped && size <= file.dropped[0]) file.dropped = undefined;
        realDisk.ftruncateSync(fd, size);
      },
    };
    for (const [name, call] of Object.entries(calls)) {
      self.disk[name] = (...args) => {
        if (name === "closeSync") return call(...args);
        if (self.isDead) throw new Crash();
        if (name === "writeSync" && args[2] === 0) sizesBeforeWriting.set(args[0], realDisk.fstatSync(args[0]).size);
        if (!(CHANGES.includes(name) && strikes("crash"))) return call(...args);
        self.isDead = true;
        if (name === "writeSync") writePart(...args, 0);
        throw new Crash();
      };
    }
    return self;
  }

  #sync(path, fails, sizeBeforeWrite) {
    const stats = statSync(path);
    const file = this.#files.get(path);
    if (fails) {
      // As Linux does: the pages count as clean, so a later fsync succeeds without writing them.
      if (file && sizeBeforeWrite < stats.size) file.dropped = [sizeBeforeWrite, stats.size];
      throw failure("EIO");
    }
    if (this.#ignores === (stats.isDirectory() ? "folder" : "file")) return;
    for (const [name, other] of this.#files) other.isNamed ||= dirname(name) === path;
    if (file) file.synced = file.dropped ? readFileSync(path).fill(0, ...file.dropped) : readFileSync(path);
  }

  /** Puts a file in place as git would have, long enough ago that it is safe. */
  put(path, bytes) {
    if (this.#random.chance(0.5)) rmSync(path, { force: true });
    writeFileSync(path, bytes);
    this.#files.set(path, { synced: Buffer.from(bytes), isNamed: true });
  }

  /** Each file keeps what was synced, and any first part of what was added since. */
  cutPower() {
    for (const [path, { synced, isNamed }] of this.#files) {
      if (!isNamed || !existsSync(path)) {
        rmSync(path, { force: true });
        this.#files.delete(path);
        continue;
      }
      const now = readFileSync(path);
      const hasOnlyGrown = now.subarray(0, synced.length).equals(synced);
      const left = hasOnlyGrown
        ? now.subarray(0, synced.length + this.#random.below(now.length - synced.length + 1))
        : synced;
      if (!left.equals(now)) writeFileSync(path, left);
      this.#files.set(path, { synced: left, isNamed });
    }
  }
}
