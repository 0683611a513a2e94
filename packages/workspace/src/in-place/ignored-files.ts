import { hash } from "node:crypto";
import { type BigIntStats, copyFileSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { askGit } from "@mission-ledger/system/git";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import { isLog } from "../fingerprint.ts";

const HELD_BACK = "left-out.json";
const COPIES = "ignored";
const MOST_FILES_SEEN = 10_000;
const MOST_COPIES = 100;
const LARGEST_COPY = 256 * 1024;
/** Past this many, changed files go by the name of their ignored folder. */
const MOST_NAMED_IN_A_FOLDER = 5;
/** Tools fill these, and fill them again. */
const NOT_ENTERED = /^(node_modules|\.?venv|__pycache__|\.tox|\.gradle|\.git|\.\w*_?cache)$/;

/** A path from the top of the checkout, and what tells its file from any other. A folder's path ends in a slash. */
export type IgnoredFile = [path: string, identity: string];

/**
 * What was outside git when a sprint began. It stays out of every commit, whatever an agent does to `.gitignore` and
 * wherever it moves it, since it may be a secret. A moved file is known by its inode, or else by its words.
 */
export class IgnoredFiles {
  readonly #top: string;
  readonly #safe: LocalFolder;
  #identities = new Map<string, string>();
  #origins = new Map<string, string>();
  /** Where such files are now that git doesn't ignore them. Later runs remember these too. */
  #heldBack: Set<string>;
  /** Those of them that this sprint moved and edited, each with where it came from. */
  readonly edited = new Map<string, string>();

  constructor(top: string, safe: LocalFolder) {
    this.#top = top;
    this.#safe = safe;
    this.#heldBack = new Set(safe.readList(HELD_BACK));
  }

  /** Notes these paths, the folders noted before, and what is in them, and copies the small files. Returns all, for `resume`. */
  begin(paths: string[]): IgnoredFile[] {
    const folders = [...this.#identities.keys()].filter((path) => path.endsWith("/"));
    const found = [...this.#walk([...paths, ...this.#heldBack, ...folders])];
    const small = found.filter(([, stats]) => stats.isFile() && stats.size <= LARGEST_COPY).slice(0, MOST_COPIES);
    this.dropCopies();
    for (const [path] of small)
      unlessUnreadable(() => copyFileSync(join(this.#top, path), this.#safe.place(copyName(path))));
    const files = found.map(([path, stats]): IgnoredFile => [path, identityOf(stats)]);
    this.resume(files);
    return files;
  }

  resume(files: IgnoredFile[]): void {
    this.edited.clear();
    this.#identities = new Map(files);
    this.#origins = new Map(files.map(([path, identity]) => [identity, path]));
  }

  get isEmpty(): boolean {
    return this.#identities.size === 0;
  }

  dropCopies(): void {
    rmSync(join(this.#safe.path, COPIES), { recursive: true, force: true });
  }

  /** Whether a change at this path must stay out of the commit. */
  holdsBack(path: string, isNewToGit: boolean): boolean {
    if ((this.#heldBack.has(path) || this.edited.has(path)) && this.#stat(path)) return true;
    if (!isNewToGit) return this.moveOf(path)?.[0] === path;
    return stepsTo(path).some((step) => this.#identities.has(step) || this.#originOf(step) !== undefined);
  }

  /** What is held back from now on: no longer a file that a person has committed, or that is gone. */
  remember(heldBack: string[]): void {
    this.#heldBack = new Set(heldBack);
    this.#safe.replaceList(HELD_BACK, heldBack);
  }

  /** If this path, or a folder that it is in, is a noted one that has left its place. */
  moveOf(path: string): [place: string, origin: string] | undefined {
    for (const place of stepsTo(path)) {
      const origin = this.#originOf(place);
      if (origin !== undefined && this.#identities.get(place) !== this.#identities.get(origin) && this.#hasLeft(origin))
        return [place, origin];
    }
    return undefined;
  }

  /** The moves among these paths and what is in them. */
  movesIn(paths: string[]): Map<string, string> {
    return new Map([...this.#walk(paths).keys()].map((path) => this.moveOf(path)).filter((move) => move !== undefined));
  }

  /** The files that are gone from their place, or replaced there, each with the path of its copy. */
  vanished(): [path: string, copy: string][] {
    return [...this.#identities.keys()]
      .map((path): [string, string] => [path, join(this.#safe.path, copyName(path))])
      .filter(([path, copy]) => existsSync(copy) && this.#hasLeft(path));
  }

  /**
   * Holds back those of the `changed` paths that have most of the words of a vanished file, as after `mv` and `sed -i`.
   * One of those words must be new to the repository, or a source file would be taken for what was built from it. It
   * must also be gone from the old place, where a link, a stub or a new build may stand.
   */
  async findEdited(changed: () => Promise<string[]>, start: string | undefined): Promise<void> {
    const lost = this.vanished()
      .map(([origin, copy]) => ({ origin, words: [...wordsIn(copy)], kept: this.#wordsAt(origin) }))
      .filter(({ words, kept }) => words.some((word) => !kept.has(word)));
    for (const path of lost.length > 0 ? new Set(await changed()) : []) {
      if (this.moveOf(path)) continue;
      const present = this.#wordsAt(path);
      for (const { origin, words, kept } of lost) {
        const shared = words.filter((word) => present.has(word));
        const moved = shared.filter((word) => !kept.has(word));
        if (moved.length === 0 || 2 * shared.join("").length < words.join("").length) continue;
        const search = [
          "grep",
          "-hoFwI",
          "--no-color",
          "-f",
          "-",
          start ?? "",
          "--",
          ":!*.mission/*",
          ":!*mission.yaml",
        ];
        const known = new Set((await askGit(this.#top, search, { input: moved.join("\n") }))?.match(/\w+$/gm));
        if (moved.some((word) => !known.has(word))) this.edited.set(path, origin);
      }
    }
  }

  #wordsAt(path: string): Set<string> {
    const stats = this.#stat(path);
    return stats?.isFile() && stats.size <= 4 * LARGEST_COPY ? wordsIn(join(this.#top, path)) : new Set();
  }

  /** What is new under these ignored paths, or was written since a time. A log counts only if it is new. */
  writtenSince(paths: string[], time: number): string[] {
    const found = [...this.#walk(paths)].filter(([path, stats]) => {
      if (stats.isDirectory() && !NOT_ENTERED.test(basename(path))) return false;
      return this.#identities.get(path) !== identityOf(stats) || (stats.ctimeMs >= time && !isLog(path));
    });
    const tops = new Set(paths);
    const groups = new Map<string, string[]>();
    for (const [path] of found) {
      const top = stepsTo(path).find((step) => tops.has(step)) ?? path;
      groups.set(top, [...(groups.get(top) ?? []).slice(0, MOST_NAMED_IN_A_FOLDER), path]);
    }
    return [...groups].flatMap(([top, files]) => (files.length > MOST_NAMED_IN_A_FOLDER ? top : files));
  }

  /** Breadth first, so that a limit leaves out the depths of a build folder and not `.env`. */
  #walk(paths: string[]): Map<string, BigIntStats> {
    const found = new Map<string, BigIntStats>();
    const queue = new Set(paths.toSorted((one, other) => one.split("/").length - other.split("/").length));
    for (const path of queue) {
      const stats = this.#stat(path);
      if (stats) found.set(path, stats);
      if (!stats?.isDirectory() || !path.endsWith("/") || NOT_ENTERED.test(basename(path))) continue;
      for (const entry of unlessUnreadable(() => readdirSync(join(this.#top, path), { withFileTypes: true })) ?? []) {
        if (queue.size < paths.length + MOST_FILES_SEEN)
          queue.add(path + entry.name + (entry.isDirectory() ? "/" : ""));
      }
    }
    return found;
  }

  #originOf(place: string): string | undefined {
    const stats = this.#stat(place);
    return stats && this.#origins.get(identityOf(stats));
  }

  /** A file with a second name has not moved. */
  #hasLeft(origin: string): boolean {
    return this.#originOf(origin) !== origin;
  }

  #stat(path: string): BigIntStats | undefined {
    return unlessUnreadable(() => lstatSync(join(this.#top, bare(path)), { bigint: true }));
  }
}

/** The folders that lead to a path, outermost first and each ending in a slash, and then the path. */
export function stepsTo(path: string): string[] {
  return [...Array.from(path.matchAll(/\/(?!$)/g), ({ index }) => path.slice(0, index + 1)), path];
}

/** Without a folder's slash. */
export function bare(path: string): string {
  return path.replace(/\/$/, "");
}

/** A new file can be given a deleted one's inode, but not its time of birth. */
function identityOf({ ino, birthtimeNs, mtimeNs }: BigIntStats): string {
  return `${ino} ${birthtimeNs || mtimeNs}`;
}

function wordsIn(file: string): Set<string> {
  return new Set(unlessUnreadable(() => readFileSync(file, "latin1"))?.match(/\w{3,}/g));
}

function copyName(path: string): string {
  return join(COPIES, hash("sha256", path));
}

/** An ignored folder may be anyone's, such as a container's volume. */
export function unlessUnreadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
