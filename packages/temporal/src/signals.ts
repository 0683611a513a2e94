import type { Problem } from "@mission-ledger/core/problem";
import type { CommandOf, CommandType } from "@mission-ledger/core/schema/commands";
import type { Status } from "@mission-ledger/views/status";
import { defineQuery, defineSignal, type SignalDefinition } from "@temporalio/workflow";

const NAMES = ["approve", "newBaseline", "lift", "stop", "resume", "accept", "reject", "deriveGoal"] as const;

type Signal<Type extends CommandType> = SignalDefinition<[Omit<CommandOf<Type>, "type">]>;

/** A person's commands. Each signal has its command's name, and takes that command's fields. */
export const missionSignals = Object.fromEntries(NAMES.map((name) => [name, defineSignal(name)])) as {
  readonly [Type in (typeof NAMES)[number]]: Signal<Type>;
};

/** Where a mission stood when its workflow last read the ledger. */
export interface MissionWorkflowStatus extends Status {
  /** Why the newest signal was refused. Empty if it was accepted. */
  refused: Problem[];
}

/** The query `status`. It gives null until the workflow has first read the ledger. */
export const missionStatus = defineQuery<MissionWorkflowStatus | null>("status");
