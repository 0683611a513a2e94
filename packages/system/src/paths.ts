import { sep } from "node:path";

/** `a/b/c` gives `a` and `a/b`. */
export function foldersAbove(path: string): string[] {
  return Array.from(path.matchAll(/\/(?!$)/g), ({ index }) => path.slice(0, index));
}

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder + sep);
}
