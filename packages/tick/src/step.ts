import type { ProblemCode } from "@mission-ledger/core/codes";
import type { Problem } from "@mission-ledger/core/problem";
import type { CommandOf, CommandType } from "@mission-ledger/core/schema/commands";
import type { Grant } from "@mission-ledger/core/schema/events";

/** A step that somebody can take. */
export interface Takeable<Action extends string, Role extends string, Type extends CommandType> {
  action: Action;
  role: Role;
  reason: string;
  /** Running `mission` with these does the whole step. */
  argv: string[];
  /** What to pass to `execute`. */
  command: CommandOf<Type>;
}

/** Nothing to do until a sprint closes or a throttle ends. */
export interface Wait {
  action: "WAIT";
  role: "supervisor";
  reason: string;
  until: string;
  sprint?: string;
}

/** Every criterion passes in a fresh report. */
export interface Done {
  action: "DONE";
  role: "human";
  reason: string;
}

/** Only a person can move the mission on. */
export interface Blocked {
  action: "BLOCKED";
  role: "human";
  /** A `BlockCause`, or the code of a refusal that the run could not get past. */
  cause: ProblemCode;
  reason: string;
  /** The command that gets past it. */
  hint?: string;
  /** What `lift` would grant, if a lift helps. */
  grant?: Grant;
  goal?: string;
  /** The gaps that are held, wait for a review, or can be picked. */
  gaps?: string[];
  /** The sprints whose proposals wait for a review. */
  proposals?: string[];
  /** The files that are changed, or keep changing. */
  files?: string[];
}

/** What comes next, discriminated by `action`. */
export type Step =
  | Takeable<"ASSESS", "state-assessor", "assess">
  | Takeable<"EVALUATE", "evaluator", "evaluate">
  | (Takeable<"DERIVE_GOAL", "mission-planner", "deriveGoal"> & { eval: string })
  | (Takeable<"SPRINT", "supervisor", "startSprint"> & { goal: string; gap: string })
  | (Takeable<"SKIP", "supervisor", "skipSprint"> & { goal: string; gap: string })
  | (Takeable<"CLOSE_SPRINT", "supervisor", "closeSprint"> & { sprint: string })
  | (Takeable<"CLOSE_GOAL", "mission-planner", "closeGoal"> & { goal: string; eval: string })
  | (Takeable<"RETIRE_GOAL", "mission-planner", "retireGoal"> & { goal: string; eval: string })
  | Wait
  | Done
  | Blocked;

export type BlockDetails = Pick<Blocked, "grant" | "goal" | "gaps" | "proposals" | "files">;

export function blocked({ code, message, hint }: Problem, details?: BlockDetails): Blocked {
  return {
    action: "BLOCKED",
    role: "human",
    cause: code,
    ...details,
    reason: message,
    ...(hint !== undefined && { hint }),
  };
}

export function blockedIf(problem: Problem | undefined, details?: BlockDetails): Blocked | undefined {
  return problem && blocked(problem, details);
}
