import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorCode } from "@mission-ledger/system/files";
import { runFolderOf } from "@mission-ledger/system/git";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import { watchSecrets } from "@mission-ledger/system/secret-projects";
import type { Append, SnapshotCache, Store } from "../store.ts";
import { LedgerFile, MISSION_FOLDER } from "./ledger-file.ts";

/**
 * A mission's ledger file, wherever it now is. A run in private checkouts works on a live copy in git's own folder, since
 * a tracked file that kept changing would block `git switch`, and `git stash` would take its events away.
 */
export class MovableLedger implements Store {
  readonly atHome: LedgerFile;
  /** The mission's folder, if the file is in its usual place there. */
  readonly root: string | undefined;
  /** It is the ledger for as long as its file exists. */
  readonly live: LedgerFile | undefined;
  readonly snapshots: SnapshotCache = {
    load: () => this.current.snapshots.load(),
    save: (text) => this.current.snapshots.save(text),
  };

  constructor(path: string, local?: LocalFolder) {
    this.atHome = new LedgerFile(path, local && { local });
    const folder = dirname(this.atHome.path);
    this.root = basename(folder) === MISSION_FOLDER ? dirname(folder) : undefined;
    if (this.root !== undefined) watchSecrets(this.root);
    const runs = this.root === undefined ? undefined : runFolderOf(this.root);
    this.live = runs === undefined ? undefined : new LedgerFile(join(runs, basename(path)));
  }

  get current(): LedgerFile {
    return this.live && existsSync(this.live.path) ? this.live : this.atHome;
  }

  read(cursor: string | undefined, onLine: (line: string) => void): Promise<string | null> {
    const file = this.current;
    return file === this.atHome ? file.read(cursor, onLine) : this.#readLive(file, cursor, onLine);
  }

  async #readLive(
    file: LedgerFile,
    cursor: string | undefined,
    onLine: (line: string) => void,
  ): Promise<string | null> {
    // The run may end between the look and the read, and a missing file reads as an empty ledger.
    let hasLines = false;
    const reached = await file
      .read(cursor, (line) => {
        hasLines = true;
        onLine(line);
      })
      .catch((error: unknown) => (errorCode(error) === "ENOENT" ? undefined : Promise.reject(error)));
    const hasMoved = reached === undefined || (cursor === undefined && !hasLines && this.current !== file);
    return hasMoved ? this.read(cursor, onLine) : reached;
  }

  /** A cursor from the other file is refused, and the writer reads again. */
  append(request: Append): Promise<string | null> {
    return this.current.append(request);
  }
}

/**
 * A ledger in a file, which many processes may write at once and git may merge. Its lock and snapshot go in a folder
 * named `local` beside it. Nothing is created before the first append.
 */
export function fileStore(path: string): Store {
  return new MovableLedger(path);
}
