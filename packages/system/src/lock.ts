import { closeSync, constants, openSync } from "node:fs";
import { createRequire } from "node:module";
import { errorCode } from "./files.ts";

interface LockBinding {
  /** Throws EAGAIN if another open file holds the lock. */
  tryLock(fd: number, offset: number, length: number, exclusive: boolean): void;
}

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

/**
 * Takes the kernel's lock on a file, and returns its descriptor, or undefined if another holds it. Closing the
 * descriptor frees the lock, and so does the death of the process.
 */
export function tryLock(path: string): number | undefined {
  binding ??= loadBinding();
  const fd = openSync(path, constants.O_RDWR | constants.O_CREAT);
  try {
    binding.tryLock(fd, 0, 0, true);
    return fd;
  } catch (error) {
    closeSync(fd);
    if (errorCode(error) === "EAGAIN" || errorCode(error) === "EBUSY") return undefined;
    throw error;
  }
}

/** Whether a process holds the lock. Those who ask don't get in each other's way, but would in that of one who takes it. */
export function isLocked(path: string): boolean {
  binding ??= loadBinding();
  const fd = openSync(path, constants.O_RDONLY);
  try {
    binding.tryLock(fd, 0, 0, false);
    return false;
  } catch (error) {
    if (errorCode(error) === "EAGAIN" || errorCode(error) === "EBUSY") return true;
    throw error;
  } finally {
    closeSync(fd);
  }
}

/** Polls, since a blocking wait would take one of Node's four pool threads and could never give up. */
export async function whileLocked<Value>(take: () => number | undefined, work: (fd: number) => Value): Promise<Value> {
  for (
    let waited = 0, pause = 1;
    waited < PATIENCE_MS;
    waited += pause, pause = Math.min(pause + 1, LONGEST_PAUSE_MS)
  ) {
    const fd = take();
    if (fd !== undefined) {
      try {
        return work(fd);
      } finally {
        closeSync(fd);
      }
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  throw Object.assign(new Error("Another process has held the ledger's lock for a minute. Is one suspended?"), {
    code: "EBUSY",
  });
}
