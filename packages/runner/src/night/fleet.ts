import type { ApprovedState } from "@mission-ledger/core/approval";
import { type Problem, RefusalError } from "@mission-ledger/core/problem";
import type { MissionState, OpenSprint } from "@mission-ledger/core/state";
import type { RunContext } from "@mission-ledger/engine/workspace";
import type { Candidate, Entry } from "@mission-ledger/landing/journal";
import type { SharedWork } from "@mission-ledger/landing/shared-work";
import type { Home } from "@mission-ledger/project/home/home";
import type { Observed } from "@mission-ledger/tick/observed";
import { tick } from "@mission-ledger/tick/tick";

/** A loop asks for the same step several times a second while its sprints work. */
const REFETCH_MS = 10_000;

/**
 * Keeps a run in step with the others on its ledger. With a remote, they share the branch and each other's kept work.
 * Without one, it only keeps a folder that lacks their work from measuring or landing.
 */
export class Fleet {
  readonly #home: Home;
  readonly #context: RunContext;
  readonly #shared: SharedWork | undefined;
  /** The newest look at the remote, and the ledger's `seq` before it. */
  #last: { seq: number; at: number; obstacle: Problem | undefined } | undefined;

  constructor(home: Home, context: RunContext, shared: SharedWork | undefined) {
    this.#home = home;
    this.#context = context;
    this.#shared = shared;
  }

  get pushes(): boolean {
    return this.#shared !== undefined;
  }

  /** A failure stops nothing here, since the next step meets it. At a run's end there is none, so it `warns`. */
  async catchUp({ warns = false }: { warns?: boolean } = {}): Promise<void> {
    if (!this.#shared) return;
    const { seq } = await this.#context.ledger.state();
    const obstacle = await this.#shared.remote.catchUp({ pushes: true });
    this.#last = { seq, at: Date.now(), obstacle };
    if (obstacle && warns) this.#context.warn(obstacle.message);
  }

  /** Fetches, unless the step is a WAIT, and gives what keeps the branch from being the remote's. */
  async beforeStep(state: MissionState, observed: Observed): Promise<Problem | undefined> {
    if (!this.#shared || tick(state, observed).action === "WAIT") return undefined;
    if (this.#last?.seq !== state.seq || Date.now() - this.#last.at > REFETCH_MS) await this.catchUp();
    return this.#last?.obstacle;
  }

  /** For work that is asked for without a step. Throws a `RefusalError`. */
  async requireInStep(): Promise<void> {
    const obstacle = this.#last?.obstacle ?? (await this.#branchProblem());
    if (obstacle) throw new RefusalError(obstacle);
  }

  async beforeSprint({ gap }: OpenSprint): Promise<void> {
    await this.requireInStep();
    await this.#shared?.takeKept(gap);
  }

  readonly beforeLanding = async (entry: Entry, candidate: Candidate): Promise<Problem | undefined> =>
    (await this.#branchProblem()) ?? this.#shared?.land(entry, candidate);

  async share(sprint: string): Promise<void> {
    const failure = await this.#shared?.share(sprint);
    if (failure) this.#context.warn(`If this worker is lost, so is its work that has not landed. ${failure.message}`);
  }

  /** Throws a `RefusalError` if the remote can't be asked, since the sprint would be closed and paid for again. */
  async leftBy(sprint: OpenSprint): Promise<Entry | undefined> {
    if (!this.#shared) return undefined;
    await this.catchUp();
    await this.requireInStep();
    return this.#shared.entryOf(sprint);
  }

  async #branchProblem(): Promise<Problem | undefined> {
    return this.#home.branchProblem((await this.#context.ledger.state()) as ApprovedState);
  }
}
