import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isFile } from "./files.ts";

/** Hosts take no import from a code block or a code span. */
const CODE = /^```[\s\S]*?^```|`[^`\n]*`/gm;
const IMPORT = /(?<=^|\s)@((?:\\ |[^\s#])+)/g;

/** The files that an agent's instructions import with `@path`, where the instructions are in `folder`. */
export function importsIn(text: string, folder: string): string[] {
  const paths = Array.from(text.replace(CODE, "").matchAll(IMPORT), ([, path = ""]) => path.replaceAll("\\ ", " "));
  return paths.map((path) => resolveFrom(folder, path)).filter(isFile);
}

/** A path as people write it in settings: from a folder, or from `~`. */
export function resolveFrom(folder: string, path: string): string {
  return /^~(?:\/|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(folder, path);
}
