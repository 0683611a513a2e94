import type { GoalState, StandingGoal } from "./state.ts";

/** A goal as `--json` gives it. */
export interface GoalJson {
  text: string;
  state: GoalState;
  turns_used: number;
  max_turns: number;
  last_reason: string | null;
  created_utc: string;
  updated_utc: string;
  checks: string[];
  scope: string[];
  constraint: string | null;
  context: string | null;
}

export function goalJson(goal: StandingGoal): GoalJson {
  return {
    text: goal.text,
    state: goal.state,
    turns_used: goal.turnsUsed,
    max_turns: goal.maxTurns,
    last_reason: goal.lastReason,
    created_utc: goal.createdAt,
    updated_utc: goal.updatedAt,
    checks: goal.checks,
    scope: goal.scope,
    constraint: goal.constraint ?? null,
    context: goal.context ?? null,
  };
}

export function standing({ state, turnsUsed, maxTurns }: StandingGoal): string {
  return `${state.replace("_", " ")}, ${turnsUsed} of ${maxTurns} turns used`;
}
