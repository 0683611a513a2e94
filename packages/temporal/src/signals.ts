import { type Problem, problem } from "@mission-ledger/core/problem";
import type { Command, CommandOf, CommandType } from "@mission-ledger/core/schema/commands";
import type { Status } from "@mission-ledger/views/status";
import { defineQuery, defineSignal, type SignalDefinition } from "@temporalio/workflow";

const APPROVALS = ["approve", "newBaseline"] as const;
const STEERING = ["hint", "clearHints", "skipGap"] as const;
const NAMES = [...APPROVALS, ...STEERING, "lift", "stop", "resume", "accept", "reject", "deriveGoal"] as const;

type Signal<Type extends CommandType> = SignalDefinition<[Omit<CommandOf<Type>, "type">]>;

/** A person's commands. Each signal has its command's name, and takes that command's fields. */
export const missionSignals = Object.fromEntries(NAMES.map((name) => [name, defineSignal(name)])) as {
  readonly [Type in (typeof NAMES)[number]]: Signal<Type>;
};

/** For a mission that has a folder. The worker reads its `mission.yaml` and pins its files, so no `mission` is sent. */
export const folderSignals: {
  readonly [Type in (typeof APPROVALS)[number]]: SignalDefinition<
    [Pick<CommandOf<Type>, "by" | "reason" | "resetBudget">]
  >;
} = missionSignals;

/** Where a mission stood when its workflow last read the ledger. */
export interface MissionWorkflowStatus extends Status {
  /** Why the newest signal was refused. Empty if it was accepted. */
  refused: Problem[];
}

/** The query `status`. It gives null until the workflow has first read the ledger. */
export const missionStatus = defineQuery<MissionWorkflowStatus | null>("status");

/** What a run passes to the next about signals that were refused. */
export interface Refusals {
  refused: Problem[];
  refusedApproval?: Problem | undefined;
}

/** Appends the command of this run's `index`th signal, and gives the problems if it is refused. */
type Recorder = (command: Command, index: number) => Promise<Problem[]>;

/** Records signals one at a time, in the order in which they came, even while a sprint runs. */
export class Inbox {
  received = 0;
  /** The problems of the newest signal to have been dealt with. */
  refused: Problem[];
  /** Why the newest approval was refused, if it was. Other signals leave it standing. */
  refusedApproval: Problem | undefined;
  #handled = 0;
  readonly #record: Recorder;
  /** A bare chain. A queue with more steps could order the activities otherwise than a running workflow's history does. */
  #turn: Promise<void> = Promise.resolve();

  constructor(record: Recorder, earlier: Refusals | null) {
    this.#record = record;
    this.refused = earlier?.refused ?? [];
    this.refusedApproval = earlier?.refusedApproval;
  }

  get isEmpty(): boolean {
    return this.#handled === this.received;
  }

  receive(name: string, fields: unknown): void {
    this.received += 1;
    this.#turn = this.#turn.then(async () => {
      this.refused = await this.#handle(name, fields);
      if (APPROVALS.some((approval) => approval === name)) this.refusedApproval = this.refused[0];
      this.#handled += 1;
    });
  }

  async #handle(name: string, fields: unknown): Promise<Problem[]> {
    if (!Object.hasOwn(missionSignals, name)) {
      const known = Object.keys(missionSignals).join(", ");
      return [problem("invalid-command", `There is no signal ${name}. There are: ${known}.`)];
    }
    if (typeof (fields ?? {}) !== "object") {
      return [problem("invalid-command", `The signal ${name} takes an object, such as {"by":"NAME"}.`)];
    }
    try {
      return await this.#record({ ...(fields ?? {}), type: name } as Command, this.#handled);
    } catch (error) {
      return [problem("signal-failed", `The signal ${name} may not have been recorded: ${error}`)];
    }
  }
}
