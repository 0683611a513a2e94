import type { MissionEvent } from "@mission-ledger/core/event";
import type { SprintHistory } from "@mission-ledger/git/checkouts/origin";
import { startsOf } from "@mission-ledger/measure/starts";
import type { Run } from "./run.ts";

/** Which commits on the branch are agents' work. The ledger is read once, and the run adds its own. */
export class SprintCommits {
  readonly #run: Run;
  readonly #commits = new Set<string>();
  #since: Promise<string | undefined> | undefined;

  constructor(run: Run) {
    this.#run = run;
  }

  add(commits: string[] = []): void {
    for (const commit of commits) this.#commits.add(commit);
  }

  /** `earlier` is the try that a sprint starts from, if it doesn't start from `base`. */
  async upTo(base: string, earlier: string | undefined): Promise<SprintHistory> {
    this.add(this.#run.journal.entries().flatMap(({ work }) => work?.candidate?.commit ?? []));
    if (earlier !== undefined) this.add([earlier]);
    this.#since ??= this.#readLedger();
    return { since: await this.#since, commits: this.#commits, head: earlier ?? base };
  }

  async #readLedger(): Promise<string | undefined> {
    const { ledger } = this.#run.context;
    await ledger.history<SprintCommits>({
      start: () => this,
      add(all: SprintCommits, event: MissionEvent): void {
        if (event.type === "sprint.closed") all.add(event.data.commits);
      },
    });
    return (await startsOf(ledger)).mission;
  }
}
