import type { ApprovedState } from "@mission-ledger/core/approval";
import {
  brokenEnvironment,
  ENVIRONMENT_TRIES,
  type Found,
  failuresIn,
  isNothing,
  suspectsIn,
} from "@mission-ledger/core/environment";
import { RefusalError } from "@mission-ledger/core/problem";
import type { Command } from "@mission-ledger/core/schema/commands";
import type { Failures } from "@mission-ledger/core/schema/events";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import type { Executed } from "./execute.ts";
import type { Finished, Retried, Workspace } from "./workspace.ts";

/** What the loop lends. */
interface Parts {
  workspace: Workspace;
  ledger: MissionLedger;
  signal: AbortSignal;
  execute(command: Command): Promise<Executed>;
}

/** Takes the tries that core's rule asks for, and has the gate decide. None of its calls may overlap a measurement. */
export class EnvironmentCheck {
  /** While it is, a broken environment blocks at once. */
  isAtStart: boolean;
  readonly #parts: Parts;

  constructor(parts: Parts, { isAtStart }: { isAtStart: boolean }) {
    this.#parts = parts;
    this.isAtStart = isAtStart;
  }

  async isBroken(): Promise<boolean> {
    return brokenEnvironment(await this.#state()) !== undefined;
  }

  /** Whether the environment is broken, once what `found` casts doubt on has been tried. */
  async isToBlame(found: Found): Promise<boolean> {
    await this.suspect(found);
    return this.isBroken();
  }

  /** Whether nothing may be recorded against the code. A try that was cut short has cleared nobody. */
  async leavesUndecided(found: Found): Promise<boolean> {
    const isCutShort = this.#parts.signal.aborted && suspectsIn(await this.#state(), found) !== undefined;
    return isCutShort || this.isBroken();
  }

  async suspect(found: Found): Promise<Executed | undefined> {
    const state = await this.#state();
    const suspects = this.#parts.workspace.retry && !brokenEnvironment(state) && suspectsIn(state, found);
    return suspects ? this.retry(suspects) : undefined;
  }

  /** Tries the suspects on the last commit where they worked, until they work or have failed enough. */
  async retry(suspects: Failures): Promise<Executed | undefined> {
    const { workspace, signal, execute } = this.#parts;
    const state = await this.#state();
    const tries: Failures[] = [];
    let last: Retried | undefined;
    while (tries.length < ENVIRONMENT_TRIES && !tries.some(isNothing)) {
      last = await workspace.retry?.(state, suspects);
      tries.push(failuresIn(state, last ?? {}));
    }
    if (signal.aborted) return undefined;
    const { commit, output } = last ?? {};
    return execute({ type: "tryEnvironment", tries, commit, output, atStart: this.isAtStart });
  }

  #state(): Promise<ApprovedState> {
    return this.#parts.ledger.state() as Promise<ApprovedState>;
  }
}

/** What was measured of a sprint's work, or of the tip in its place. */
export function foundIn({ results, findings, report }: Finished): Found {
  const setupFailed = findings?.some(({ kind }) => kind === "setup-failed") || report?.setupFailed;
  return { results: results ?? report?.results, setupFailed };
}

export function isSetupRefusal(error: unknown, { approval }: ApprovedState): boolean {
  const isRefused = error instanceof RefusalError && error.problems[0]?.code === "setup-failed";
  // With no `setup`, that code says that the mission needs one.
  return isRefused && approval.mission.setup !== undefined;
}
