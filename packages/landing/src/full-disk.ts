import { existsSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Repository } from "@mission-ledger/git/repository";
import { nearest } from "@mission-ledger/system/files";
import { hasRoom, isOutOfSpace, takeRoom } from "@mission-ledger/system/room";

// On a full disk, hooks, checks and agents fail as if the work were bad. So before a run pays an agent or believes a failure,
// it tries a write in each place that it uses: the cache, git's folder and the temporary folder. A program that has failed
// often removes what it wrote, so its own complaint counts too, where little is free. A run also holds a small reserve file
// in the first two, and gives those up when it stops, which leaves room to commit the sprint's work and record its cost.

const RESERVE = "reserve";
const RESERVE_BYTES = 256 * 1024;
const LITTLE_BYTES = 512 * 1024 * 1024;
const COMPLAINT = /no space left on device|dis[ck] quota exceeded|out of disk ?space|\b(ENOSPC|EDQUOT)\b/i;

/** The refusal that ends the run, if a disk is full. `said` is the output of something that has just failed. */
export function fullDisk(repository: Repository, said = ""): RefusalError | undefined {
  const unreserved = reserveFolders(repository).find(
    (folder) => !existsSync(join(folder, RESERVE)) && !takeRoom(join(folder, RESERVE), RESERVE_BYTES),
  );
  const folder = unreserved ?? fullFolder(repository, said);
  return folder === undefined ? undefined : stopFor(repository, folder);
}

export function requireRoom(repository: Repository, said?: string): void {
  const full = fullDisk(repository, said);
  if (full) throw full;
}

/** The same refusal in place of an error that a full disk caused. Any other error is given back. */
export function explainedByDisk(repository: Repository, error: unknown): unknown {
  const code = error instanceof RefusalError ? error.problems[0]?.code : undefined;
  if (code !== undefined && code !== "setup-failed" && code !== "commit-refused") return error;
  const folder = fullFolder(repository, String(error)) ?? (isOutOfSpace(error) && fullest(repository)?.folder);
  return folder ? stopFor(repository, folder) : error;
}

export function releaseReserve(repository: Repository): void {
  for (const folder of reserveFolders(repository)) rmSync(join(folder, RESERVE), { force: true });
}

function reserveFolders({ cache, runFolder }: Repository): string[] {
  return [cache, runFolder.path];
}

function usedFolders({ cache, gitDir }: Repository): string[] {
  // The cache's own folder may be what there was no room for.
  return [nearest(cache, existsSync) ?? cache, gitDir, tmpdir()].filter((folder) => existsSync(folder));
}

function fullFolder(repository: Repository, said: string): string | undefined {
  const full = usedFolders(repository).find((folder) => !hasRoom(folder));
  if (full !== undefined || !COMPLAINT.test(said)) return full;
  const least = fullest(repository);
  return least && least.free < LITTLE_BYTES ? least.folder : undefined;
}

function fullest(repository: Repository): { folder: string; free: number } | undefined {
  const rooms = usedFolders(repository).map((folder) => {
    const { bavail, bsize } = statfsSync(folder);
    return { folder, free: bavail * bsize };
  });
  return rooms.sort((one, other) => one.free - other.free)[0];
}

function stopFor(repository: Repository, folder: string): RefusalError {
  releaseReserve(repository);
  const message = `No space is left on the disk that holds ${folder}: it is full, or your quota is. Free some, but leave ${repository.cache}, which may hold a sprint's work. The next run goes on from that work, and records its cost.`;
  return new RefusalError(problem("disk-full", message, "mission run"));
}
