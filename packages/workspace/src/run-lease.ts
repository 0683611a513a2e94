import { hash, randomUUID } from "node:crypto";
import { closeSync, rmSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { checkoutOf, gitDirOf } from "@mission-ledger/system/git";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { tryLock } from "@mission-ledger/system/lock";
import type { Home } from "./home.ts";
import { announceRun } from "./presence.ts";

const OWNER = "owner";

/** Two missions in one checkout would commit each other's work, so they share the lock that is here. */
export function sharedFolder(top: string): string {
  return join(gitDirOf(top), "mission-ledger");
}

/** For what must outlive `git clean -fdx`. */
export function safeFolder({ root, local }: Home, top: string | undefined): LocalFolder {
  if (top === undefined) return new LocalFolder(join(local.path, "runner"));
  const name = hash("sha256", relative(top, root).replaceAll(sep, "/")).slice(0, 12);
  return new LocalFolder(join(sharedFolder(top), name));
}

/** One process's turn at running sprints in a checkout. No two overlap, and each clears up after one that died. */
export class RunLease {
  /** Of the git checkout, if the mission is in one. */
  readonly top: string | undefined;
  readonly safe: LocalFolder;
  /** Random. It marks the processes that this lease starts, and the sprints that it opens. */
  readonly mark: string = randomUUID();
  /** The mark of the lease before, if it never ended. */
  readonly deadMark: string | undefined;
  readonly #lock: number;
  readonly #endPresence: () => void;

  /** Throws a `RefusalError` if another lease is on. */
  static async take(home: Home): Promise<RunLease> {
    return new RunLease(home, await checkoutOf(home.root));
  }

  private constructor(home: Home, top: string | undefined) {
    const shared = new LocalFolder(top ? sharedFolder(top) : home.local.place("runner"));
    const lock = tryLock(shared.place("run.lock"));
    if (lock === undefined) {
      const message = "Another `mission run` or `sprint exec` is at work in this checkout.";
      throw new RefusalError(problem("already-running", message, "mission status"));
    }
    this.top = top;
    this.safe = safeFolder(home, top);
    this.#lock = lock;
    this.#endPresence = announceRun(home);
    this.deadMark = this.safe.read(OWNER) || undefined;
  }

  /** From here on, a later lease clears up after this one and no longer after the one before. */
  takeOver(): void {
    this.safe.replace(OWNER, this.mark);
  }

  /** Unless it was `clean`, the next lease treats this one as dead. */
  end(clean: boolean): void {
    if (clean) rmSync(join(this.safe.path, OWNER), { force: true });
    this.#endPresence();
    closeSync(this.#lock);
  }
}
