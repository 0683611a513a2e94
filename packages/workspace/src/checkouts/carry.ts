import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { askGit } from "@mission-ledger/system/git";
import { escapePath, globSync } from "tinyglobby";
import { pinOfFile } from "../pin-hash.ts";
import type { Repository } from "./repository.ts";

/** A larger file is data, not settings, and only a whole copy of it is recognised. */
const MOST_BYTES_COMPARED = 1024 * 1024;
const SHORTEST_TELLING_LINE = 8;
const NAMES_A_SECRET = /^[^=:]*(key|token|secret|passw|credential)[^=:]*[=:]\s*\S{6}|:\/\/[^/:@\s]*:[^@\s]+@/i;

/** The person's file for each path that is carried, from the top of a checkout. */
export type Carried = Map<string, string>;

/** An entry is a file, a folder or a pattern, from the mission's folder or else from the top. */
export function findCarried(repository: Repository, entries: string[]): { carried: Carried; unmatched: string[] } {
  const { top, main, prefix } = repository;
  const carried: Carried = new Map();
  const unmatched = entries.filter((entry) => {
    const patterns = [prefix, ""].map((from) => posix.join(from, entry)).filter((path) => !path.startsWith("../"));
    const found = patterns.flatMap((pattern) => [main, top].flatMap((folder) => matches(folder, pattern)));
    const pattern = patterns.find((one) => found.some(({ by }) => by === one));
    for (const { by, path, source } of found) if (by === pattern) carried.set(path, source);
    return pattern === undefined;
  });
  return { carried, unmatched };
}

function matches(folder: string, pattern: string): { by: string; path: string; source: string }[] {
  const stats = ifExists(() => statSync(join(folder, pattern)));
  const glob = stats ? `${escapePath(pattern.replace(/\/$/, ""))}/**` : pattern;
  const paths = stats?.isFile() ? [pattern] : globSync(glob, { cwd: folder, dot: true, ignore: ["**/.git/**"] });
  return paths.map((path) => ({ by: pattern, path, source: join(folder, path) }));
}

/** Those of the changed files that hold a carried file: whole, edited, or one of its secrets. */
export async function copiesOfCarried(
  top: string,
  base: string,
  changed: string[],
  carried: Carried,
): Promise<string[]> {
  const copies = new Set(changed.filter((path) => carried.has(path)));
  if (carried.size === 0) return [];
  const files = changed.flatMap((path) => {
    const stats = ifExists(() => lstatSync(join(top, path)));
    return stats?.isFile() ? [{ path, size: stats.size, text: textOf(join(top, path)) }] : [];
  });
  for (const [place, source] of carried) {
    const size = ifExists(() => statSync(source).size);
    const lines = tellingLines(textOf(source));
    const wasMoved = !existsSync(join(top, place));
    for (const { path, size: itsSize, text } of size ? files : []) {
      const shared = lines.filter((line) => text.includes(line));
      const isWhole = size === itsSize && (await pinOfFile(source)) === (await pinOfFile(join(top, path)));
      const isMost = shared.join("").length * 2 > lines.join("").length;
      const telling = isWhole || isMost || wasMoved ? shared : shared.filter((line) => NAMES_A_SECRET.test(line));
      if ((isWhole && lines.length === 0) || (await isAnyPrivate(top, base, telling))) copies.add(path);
    }
  }
  return [...copies];
}

function textOf(path: string): string {
  return ifExists(() => (statSync(path).size > MOST_BYTES_COMPARED ? "" : readFileSync(path, "utf8"))) ?? "";
}

function tellingLines(text: string): string[] {
  const lines = text.includes("\0") ? [] : text.split("\n").map((line) => line.trim());
  return [...new Set(lines)].filter((line) => line.length >= SHORTEST_TELLING_LINE && !line.startsWith("#"));
}

/** A `.env` often began as a copy of a committed example, and what the two share is no secret. */
async function isAnyPrivate(top: string, base: string, lines: string[]): Promise<boolean> {
  if (lines.length === 0) return false;
  const search = ["grep", "--no-color", "-h", "-I", "--fixed-strings", "-f", "-", base];
  const committed = (await askGit(top, search, { input: `${lines.join("\n")}\n` })) ?? "";
  return lines.some((line) => !committed.includes(line));
}
