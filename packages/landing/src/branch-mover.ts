import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "@mission-ledger/core/problem";
import { busyProblem, fastForward } from "@mission-ledger/git/land";
import { POLL_MS } from "@mission-ledger/system/pause";
import { requireRoom } from "./full-disk.ts";
import type { Candidate, Entry } from "./journal.ts";
import type { Run } from "./run.ts";

/** How long a landing waits for the person. */
const PATIENCE_MS = { edit: 30_000, git: 5 * 60_000 };
const RETRY_MS = 4 * POLL_MS;

/** Moves the branch to one piece of work, over as many tries as the person's checkout takes to come free. */
export class BranchMover {
  readonly #run: Run;
  #waiting: { on: string; since: number } | undefined;

  constructor(run: Run) {
    this.#run = run;
  }

  /** After `again`, the caller looks at the tip anew. A problem says why it is no use to go on waiting. */
  async move(entry: Entry, candidate: Candidate): Promise<"moved" | "again" | Problem> {
    const { repository, branch, mark = "" } = this.#run.source;
    const { signal, warn } = this.#run.context;
    const { base: from, commit: to } = candidate;
    const hasMoved = async (): Promise<boolean> => (await this.#run.tip()) !== from;
    const refused = (await hasMoved()) ? undefined : await this.#run.beforeLanding(entry, candidate);
    if (refused) return refused;
    if (await hasMoved()) return "again";
    const obstacle = await fastForward(repository, this.#run.journal.folder, { branch, from, to, mark });
    if (!obstacle) return (await repository.currentBranch()) === branch ? "moved" : "again";
    requireRoom(repository, obstacle.reason);
    if (this.#waiting?.on !== from) this.#waiting = { on: from, since: Date.now() };
    if (await hasMoved()) return "again";
    const waited = Date.now() - this.#waiting.since;
    if (waited >= PATIENCE_MS[obstacle.isGitBusy ? "git" : "edit"] || signal.aborted) return busyProblem(obstacle);
    if (waited >= RETRY_MS) warn(`${entry.work ? "A sprint" : "A commit"} is waiting to land. ${obstacle.reason}`);
    await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
    return "again";
  }
}
