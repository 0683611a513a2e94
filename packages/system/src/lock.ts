import { closeSync, constants, openSync } from "node:fs";
import { createRequire } from "node:module";
import { errorCode, realDisk, withFile } from "./files.ts";

interface LockBinding {
  /** Throws EAGAIN if another open file holds the lock. */
  tryLock(fd: number, offset: number, length: number, exclusive: boolean): void;
  unlock(fd: number, offset: number, length: number): void;
}

export const OPEN_TO_LOCK = constants.O_RDWR | constants.O_CREAT;
const LONGEST_PAUSE_MS = 20;
const PATIENCE_MS = 60_000;

let binding: LockBinding | undefined;

/** The package's own loader takes half as long as Node takes to start. Its version is pinned, and so is this path. */
function loadBinding(): LockBinding {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url)(`fs-native-extensions/prebuilds/${platform}/fs-native-extensions.node`);
  } catch (cause) {
    const message = `The file lock has no build that loads on this platform (${platform}), so a ledger file can be read here but not written. There are builds for Linux with glibc, macOS and Windows.`;
    throw Object.assign(new Error(message, { cause }), { code: "ENOLCK" });
  }
}

/** False if another open file holds the lock. */
function lock(fd: number, isExclusive: boolean): boolean {
  binding ??= loadBinding();
  try {
    binding.tryLock(fd, 0, 0, isExclusive);
    return true;
  } catch (error) {
    if (errorCode(error) === "EAGAIN" || errorCode(error) === "EBUSY") return false;
    throw error;
  }
}

/**
 * Takes the kernel's lock on a file, and returns its descriptor, or undefined if another holds it. Closing the
 * descriptor frees the lock, and so does the death of the process.
 */
export function tryLock(path: string): number | undefined {
  const fd = openSync(path, OPEN_TO_LOCK);
  let isOurs = false;
  try {
    isOurs = lock(fd, true);
    return isOurs ? fd : undefined;
  } finally {
    if (!isOurs) closeSync(fd);
  }
}

/** Whether a process holds the lock. Those who ask don't get in each other's way, but would in that of one who takes it. */
export function isLocked(path: string): boolean {
  return withFile(realDisk, path, constants.O_RDONLY, (fd) => !lock(fd, false));
}

/** Runs `work` with the lock on an open file. Undefined if another holds it. */
export function ifUnlocked<Value>(fd: number, work: (fd: number) => Value): { value: Value } | undefined {
  if (!lock(fd, true)) return undefined;
  try {
    return { value: work(fd) };
  } finally {
    binding?.unlock(fd, 0, 0);
  }
}

/** Polls, since a blocking wait would take one of Node's four pool threads and could never give up. */
export async function untilUnlocked<Value>(attempt: () => { value: Value } | undefined): Promise<Value> {
  for (
    let waited = 0, pause = 1;
    waited < PATIENCE_MS;
    waited += pause, pause = Math.min(pause + 1, LONGEST_PAUSE_MS)
  ) {
    const done = attempt();
    if (done) return done.value;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  throw Object.assign(new Error("Another process has held the ledger's lock for a minute. Is one suspended?"), {
    code: "EBUSY",
  });
}
