import { lstatSync } from "node:fs";
import { join } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { foldersOf } from "./left-out.ts";

/** A path from the top of the checkout, and what tells its file from any other. A folder's path ends in a slash. */
export type SparedFile = [path: string, identity: string];

/**
 * What was outside git when a sprint began. It stays out of every commit, whatever an agent does to `.gitignore` and
 * wherever it moves it: it may be a secret, and once it is committed a rollback would delete it.
 */
export class Spared {
  readonly #top: string;
  #paths = new Set<string>();
  #wasAt = new Set<string>();
  #origins = new Map<string, string>();

  constructor(top: string) {
    this.#top = top;
  }

  /** Spares these paths, and those spared before that are still there. Returns them all, for `resume`. */
  add(paths: string[]): SparedFile[] {
    const files = [...new Set([...this.#paths, ...paths])].flatMap((path): SparedFile[] => {
      const identity = this.#identityOf(path);
      return identity === undefined ? [] : [[path, identity]];
    });
    this.resume(files);
    return files;
  }

  resume(files: SparedFile[]): void {
    this.#paths = new Set(files.map(([path]) => path));
    this.#wasAt = new Set(this.#paths);
    this.#origins = new Map(files.map(([path, identity]) => [identity, path]));
  }

  has(path: string): boolean {
    if ([...foldersOf(path), path].some((part) => this.#paths.has(part))) return true;
    const [place] = this.moveOf(path) ?? [];
    if (place !== undefined) this.#paths.add(place);
    return place !== undefined;
  }

  /** If this path, or a folder that it is in, is a spared one in a new place. */
  moveOf(path: string): [place: string, origin: string] | undefined {
    for (const place of [...foldersOf(path), path]) {
      const origin = this.#origins.get(this.#identityOf(place) ?? "");
      // A file with two names is spared under both, and has not moved.
      if (origin !== undefined) return this.#wasAt.has(place) ? undefined : [place, origin];
    }
    return undefined;
  }

  /** A new file can be given a deleted one's inode, but not its time of birth. */
  #identityOf(path: string): string | undefined {
    const stats = ifExists(() => lstatSync(join(this.#top, path), { bigint: true }));
    return stats && `${stats.ino} ${stats.birthtimeNs || stats.mtimeNs}`;
  }
}
