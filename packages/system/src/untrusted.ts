import { chmodSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { errorCode, ifExists } from "./files.ts";

// For folders that code in a sandbox has written to. A link in one may lead to any of the person's files, and a pipe
// would hang whoever reads it. That code must have ended, or it could change a path between the look and the use.

/** The path of a plain file or a folder in `top`. Undefined if it is missing or anything else, or a link is on the way. */
export function unlinkedPath(top: string, name: string): string | undefined {
  let path = top;
  for (const part of relative(top, join(top, name)).split(sep)) {
    path = join(path, part);
    const stats = part === ".." ? undefined : ifExists(() => lstatSync(path));
    if (!stats?.isFile() && !stats?.isDirectory()) return undefined;
  }
  return path;
}

export function unlinkedFile(top: string, name: string): string | undefined {
  const path = unlinkedPath(top, name);
  return path !== undefined && lstatSync(path).isFile() ? path : undefined;
}

/** Makes a real folder in `top`, in place of whatever else is there or on the way. Gives its path. */
export function folderIn(top: string, name: string): string {
  let path = top;
  for (const part of relative(top, join(top, name)).split(sep)) {
    if (part === "..") throw new Error(`${name} is not in ${top}`);
    path = join(path, part);
    if (ifExists(() => lstatSync(path))?.isDirectory()) continue;
    remove(path);
    mkdirSync(path, { recursive: true });
  }
  return path;
}

/** Clears the way for a new file in `top`, and gives its path. */
export function placeIn(top: string, name: string): string {
  folderIn(top, dirname(name));
  remove(join(top, name));
  return join(top, name);
}

/** Even from folders that were made read-only, as Go's modules are. */
export function remove(path: string | Buffer): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR") return;
    unlock(Buffer.from(path));
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

function unlock(path: Buffer): void {
  if (!ifExists(() => lstatSync(path))?.isDirectory()) return;
  chmodSync(path, 0o700);
  for (const name of readdirSync(path, "buffer")) unlock(Buffer.concat([path, Buffer.from("/"), name]));
}
