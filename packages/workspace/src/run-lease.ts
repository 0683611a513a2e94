import { hash, randomUUID } from "node:crypto";
import { closeSync, rmSync } from "node:fs";
import { join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { tryLock } from "@mission-ledger/system/lock";
import { Checkout } from "./git/checkout.ts";
import type { Home } from "./home.ts";
import { announceRun } from "./presence.ts";
import type { Watch } from "./progress.ts";

export const SHARED_FOLDER = "mission-ledger";
const OWNER = "owner";

/** One process's turn at running sprints in a checkout. No two overlap, and each clears up after one that died. */
export class RunLease implements Watch {
  readonly home: Home;
  readonly checkout: Checkout | undefined;
  /** For what must outlive `git clean -fdx`: inside git's own folder, where there is one. */
  readonly safe: LocalFolder;
  /** Random. It marks the processes that this lease starts, and the sprints that it opens. */
  readonly mark: string = randomUUID();
  /** The mark of the lease before, if it never ended. */
  readonly deadMark: string | undefined;
  readonly signal: AbortSignal;
  readonly tell: Watch["tell"];
  readonly #lock: number;
  readonly #endPresence: () => void;
  readonly #warned = new Set<string>();

  /** Throws a `RefusalError` if another lease is on. */
  constructor(home: Home, { signal, tell }: Watch) {
    this.home = home;
    this.signal = signal;
    this.tell = tell;
    const checkout = Checkout.of(home.root);
    this.checkout = checkout;
    // Two missions in one checkout would commit each other's work, so they share the lock and nothing else.
    const shared = new LocalFolder(checkout ? join(checkout.gitDir, SHARED_FOLDER) : home.local.place("runner"));
    this.safe = checkout
      ? new LocalFolder(join(shared.path, hash("sha256", checkout.pathOf(".")).slice(0, 12)))
      : shared;
    const lock = tryLock(shared.place("run.lock"));
    if (lock === undefined) {
      throw new RefusalError(
        problem(
          "already-running",
          "Another `mission run` or `sprint exec` is at work in this checkout.",
          "mission status",
        ),
      );
    }
    this.#lock = lock;
    this.#endPresence = announceRun(home);
    this.deadMark = this.safe.read(OWNER) || undefined;
  }

  /** From here on, a later lease clears up after this one and no longer after the one before. */
  takeOver(): void {
    this.safe.replace(OWNER, this.mark);
  }

  /** Each warning is given once. */
  warn(text: string): void {
    if (!this.#warned.has(text)) this.tell({ type: "warning", text });
    this.#warned.add(text);
  }

  /** Unless it was `clean`, the next lease treats this one as dead. */
  end(clean: boolean): void {
    if (clean) rmSync(join(this.safe.path, OWNER), { force: true });
    this.#endPresence();
    closeSync(this.#lock);
  }
}
