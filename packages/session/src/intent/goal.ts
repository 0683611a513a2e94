import { cut } from "@mission-ledger/core/words";
import type { GoalState, OUTCOMES, SessionState, StandingGoal } from "../state.ts";
import type { Completion } from "./journal.ts";
import type { Commits, Known } from "./score.ts";

const LONGEST_SLUG = 50;

/** A goal's short name: its task in a contract, and part of its file's name in the archive. */
export function slugOf(text: string): string {
  const words = text
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "-");
  return cut(words.replace(/^-/, ""), LONGEST_SLUG).replace(/-$/, "") || "session";
}

const COMPLETION_OF: Record<GoalState | (typeof OUTCOMES)[number], Completion> = {
  achieved: "completed_full",
  partial: "completed_partial",
  active: "completed_partial",
  paused: "completed_partial",
  superseded: "completed_partial",
  budget_exhausted: "blocked",
  blocked: "blocked",
  missed: "blocked",
};

/** How a goal stands, or how its session was closed. */
function lastStateOf(goal: StandingGoal, closed: SessionState["closed"]): keyof typeof COMPLETION_OF {
  return closed && !(closed.outcome === "superseded" && goal.state === "achieved") ? closed.outcome : goal.state;
}

/** What a goal's last state says of its contract. One that was left before any turn or commit is a noop. */
export function goalEnding(goal: StandingGoal, closed: SessionState["closed"], commits: Commits | undefined): Known {
  const last = lastStateOf(goal, closed);
  const isUntried = !closed && goal.turnsUsed === 0 && !commits?.hashes.length;
  return {
    completion: isUntried && COMPLETION_OF[last] === "completed_partial" ? "noop" : COMPLETION_OF[last],
    evidence: `The goal's last state is ${last}.`,
    change: `set → ${last}`,
  };
}
