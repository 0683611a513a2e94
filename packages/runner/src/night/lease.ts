import { hash, randomUUID } from "node:crypto";
import { closeSync, rmSync } from "node:fs";
import { join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Repository } from "@mission-ledger/git/repository";
import type { Home } from "@mission-ledger/project/home/home";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { tryLock } from "@mission-ledger/system/lock";
import { announceRun } from "../step/presence.ts";

const OWNER = "owner";

/** One process's turn at running sprints in a checkout. No two overlap, and each clears up after one that died. */
export class RunLease {
  readonly #safe: LocalFolder;
  /** Random. It marks the processes that this lease starts, and the sprints that it opens. */
  readonly mark: string = randomUUID();
  /** The mark of the lease before, if it never ended. */
  readonly deadMark: string | undefined;
  readonly #lock: number;
  readonly #endPresence: () => void;

  /** Throws a `RefusalError` if another lease is on. */
  constructor(home: Home, { gitDir, prefix }: Repository) {
    // Two missions in one checkout would move one branch, so they share the lock.
    const shared = new LocalFolder(join(gitDir, "mission-ledger"));
    const lock = tryLock(shared.place("run.lock"));
    if (lock === undefined) {
      const message = "Another `mission run` or `sprint exec` is at work in this checkout.";
      throw new RefusalError(problem("already-running", message, "mission status"));
    }
    this.#safe = new LocalFolder(join(shared.path, hash("sha256", prefix.slice(0, -1)).slice(0, 12)));
    this.#lock = lock;
    this.#endPresence = announceRun(home);
    this.deadMark = this.#safe.read(OWNER) || undefined;
  }

  /** From here on, a later lease clears up after this one and no longer after the one before. */
  takeOver(): void {
    this.#safe.replace(OWNER, this.mark);
  }

  /** Unless it was `clean`, the next lease treats this one as dead. */
  end(clean: boolean): void {
    if (clean) rmSync(join(this.#safe.path, OWNER), { force: true });
    this.#endPresence();
    closeSync(this.#lock);
  }
}
