import { type Problem, problem } from "@mission-ledger/core/problem";
import type { Command } from "@mission-ledger/core/schema/commands";
import { missionSignals } from "./signals.ts";

const APPROVALS = ["approve", "newBaseline"];

/** What a run passes to the next about signals that were refused. */
export interface Refusals {
  refused: Problem[];
  refusedApproval?: Problem | undefined;
}

/** Records signals one at a time, in the order in which they came, even while a sprint runs. */
export class Inbox {
  received = 0;
  /** The problems of the newest signal to have been dealt with. */
  refused: Problem[];
  /** Why the newest approval was refused, if it was. Other signals leave it standing. */
  refusedApproval: Problem | undefined;
  #handled = 0;
  readonly #record: (command: Command) => Promise<Problem[]>;
  #turn: Promise<void> = Promise.resolve();

  constructor(record: (command: Command) => Promise<Problem[]>, earlier: Refusals | null) {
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
      if (APPROVALS.includes(name)) this.refusedApproval = this.refused[0];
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
      return await this.#record({ ...(fields ?? {}), type: name } as Command);
    } catch (error) {
      return [problem("signal-failed", `The signal ${name} may not have been recorded: ${error}`)];
    }
  }
}
