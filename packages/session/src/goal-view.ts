import { oneLine } from "@mission-ledger/core/plain";
import type { ContractOutcome } from "./events.ts";
import { answerText, clipped, VERDICT_NAMES } from "./notices.ts";
import { type GoalState, hasEnded, type SessionState, type StandingGoal } from "./state.ts";

const LONGEST_GOAL_IN_A_LINE = 60;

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

export function progressText({ state, turnsUsed, maxTurns }: StandingGoal): string {
  return `${state.replace("_", " ")}, ${turnsUsed} of ${maxTurns} turns used`;
}

/** Undefined while the goal goes on: a grade from an earlier end is out of date. */
function outcomeOf(state: SessionState): ContractOutcome | undefined {
  return (hasEnded(state) && state.contracts.goal?.outcome) || undefined;
}

/** The grade, with the evidence of each dimension that lowered it, or why there is none. */
export function gradeText(state: SessionState): string | undefined {
  const outcome = outcomeOf(state);
  if (!outcome) return undefined;
  const { task, completion, commits, route } = outcome.dimensions;
  if (outcome.grade === null) return `No grade. ${task.evidence}`;
  const lowered = [task, completion, commits, route].filter(({ score }) => score !== null && score < 1);
  return [`Grade ${outcome.grade.toFixed(2)}.`, ...lowered.map(({ evidence }) => evidence)].join(" ");
}

/** The last retro's verdict and the grade, where there are any. */
export function reviewLines(state: SessionState): string[] {
  const { retroAnswer } = state;
  return [retroAnswer && `Last retro: ${answerText(retroAnswer)}`, gradeText(state)].flatMap((line) => line || []);
}

export function reviewJson(state: SessionState): object {
  return { last_retro: state.retroAnswer, grade: outcomeOf(state)?.grade ?? null };
}

/** The goal, the turn and the last verdict. Empty if there is no goal, or the session is closed. */
export function statusLine(state: SessionState): string {
  const { goal, closed, retroAnswer } = state;
  if (!goal || closed) return "";
  const outcome = outcomeOf(state);
  const parts = [
    `mission: ${goal.turnsUsed} of ${goal.maxTurns} turns`,
    stateInALine(goal),
    retroAnswer && VERDICT_NAMES[retroAnswer.verdict],
    outcome && (outcome.grade === null ? "no grade" : `grade ${outcome.grade.toFixed(2)}`),
    // Last, since a narrow terminal cuts the end.
    clipped(goal.text, LONGEST_GOAL_IN_A_LINE),
  ];
  return oneLine(parts.filter(Boolean).join(" · "));
}

function stateInALine({ state, pausedBy, waiting, judgedBy }: StandingGoal): string {
  if (state === "paused" && pausedBy) return `paused by ${pausedBy === "error" ? "an API error" : "you"}`;
  if (state !== "active") return state === "budget_exhausted" ? "budget used up" : state;
  if (waiting) return waiting.for === "job" ? "waiting for a job" : "waiting for your answer";
  return judgedBy ? "not done yet" : "active";
}
