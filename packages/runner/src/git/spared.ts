import { lstatSync } from "node:fs";
import { basename, join } from "node:path";
import { ifExists } from "@mission-ledger/ledger/file/disk";

/** A path from the top of the checkout, and what tells its file from any other. A folder's path ends in a slash. */
export type SparedFile = [path: string, identity: string];

/**
 * What was outside git when a sprint began. It stays out of every commit, whatever an agent does to `.gitignore` or to
 * the folder that it is in: it may be a secret, and once it is committed a rollback would delete it.
 */
export class Spared {
  readonly #top: string;
  #paths = new Set<string>();
  #names = new Set<string>();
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
    this.#names = new Set(files.map(([path]) => basename(path)));
    this.#origins = new Map(files.map(([path, identity]) => [identity, path]));
  }

  has(path: string): boolean {
    if (withFolders(path).some((part) => this.#paths.has(part))) return true;
    const moved = this.moveOf(path);
    if (moved) this.#paths.add(moved.to);
    return moved !== undefined;
  }

  /** If this path, or a folder that it is in, is a spared one in a new place. */
  moveOf(path: string): { from: string; to: string } | undefined {
    for (const to of withFolders(path)) {
      const from = this.#names.has(basename(to)) ? this.#origins.get(this.#identityOf(to) ?? "") : undefined;
      if (from !== undefined && from !== to) return { from, to };
    }
    return undefined;
  }

  /** A new file can be given a deleted one's inode, but not its time of birth. */
  #identityOf(path: string): string | undefined {
    const stats = ifExists(() => lstatSync(join(this.#top, path), { bigint: true }));
    return stats && `${stats.ino} ${stats.birthtimeNs || stats.mtimeNs} ${basename(path)}`;
  }
}

function withFolders(path: string): string[] {
  return [...Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index + 1)), path];
}
