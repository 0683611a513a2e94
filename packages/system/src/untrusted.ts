import { chmodSync, lstatSync, mkdirSync, readdirSync, readlinkSync, rmSync } from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { errorCode, ifExists } from "./files.ts";
import { isInside } from "./paths.ts";

// For folders that code in a sandbox has written to. A link in one may lead to any of the person's files, and a pipe
// would hang whoever reads it. That code must have ended, or it could change a path between the look and the use.

/** Linux's own limit. */
const MOST_LINKS = 40;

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

/** The links that opening a path would follow, in order, each by its real place. */
export function linksOnTheWay(path: string): string[] {
  const links: string[] = [];
  let reached: string = sep;
  for (const parts = path.split(sep); parts.length > 0 && links.length < MOST_LINKS; ) {
    const next = join(reached, parts.shift() ?? "");
    if (!existsAsLink(next)) reached = next;
    else {
      const target = readlinkSync(next);
      links.push(next);
      parts.unshift(...target.split(sep));
      if (isAbsolute(target)) reached = sep;
    }
  }
  return links;
}

function existsAsLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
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

/** Whether a path is outside these folders, and leads through no link in them. An agent's commit may have put one there. */
export function staysOutOf(folders: string[], path: string): boolean {
  return ![path, ...linksOnTheWay(path)].some((one) => folders.some((folder) => isInside(folder, one)));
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
