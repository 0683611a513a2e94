import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";

const PROBE_BYTES = 64 * 1024;

/** Made once, since a run probes several times a sprint. */
let noise = Buffer.alloc(0);

/** By number, since Node has no name for a quota's error. */
export function isOutOfSpace(error: unknown): boolean {
  const { errno = 0, code, cause } = (error ?? {}) as NodeJS.ErrnoException;
  const { ENOSPC, EDQUOT } = constants.errno;
  return (
    code === "ENOSPC" || [ENOSPC, EDQUOT].includes(Math.abs(errno)) || (cause !== undefined && isOutOfSpace(cause))
  );
}

/** Makes a file that no file system can compress. Returns false, and leaves none, if there is no room for it. */
export function takeRoom(path: string, bytes: number): boolean {
  if (noise.length < bytes) noise = randomBytes(bytes);
  try {
    writeFileSync(path, noise.subarray(0, bytes), { flag: "wx" });
    return true;
  } catch (error) {
    // Any other trouble with the folder is for whoever needs it to report.
    if (!isOutOfSpace(error)) return true;
    rmSync(path, { force: true });
    return false;
  }
}

/** By trying, since a count of free blocks knows nothing of quotas or inodes. */
export function hasRoom(folder: string): boolean {
  const probe = join(folder, `mission-probe-${randomUUID()}`);
  const fits = takeRoom(probe, PROBE_BYTES);
  if (existsSync(probe)) rmSync(probe);
  return fits;
}
