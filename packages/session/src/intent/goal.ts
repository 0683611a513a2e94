import { cut, listed } from "@mission-ledger/core/words";
import type { OUTCOMES } from "../events.ts";
import type { GoalState, SessionState, StandingGoal } from "../state.ts";
import type { Completion } from "./journal.ts";
import type { Commits, Known } from "./score.ts";
import { sharesAWord } from "./task-mention.ts";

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

/** What was done while a goal stood. */
export interface GoalWork {
  commits: Commits | undefined;
  /** The files that changed, committed or not. Undefined where they are not watched. */
  changed: string[] | undefined;
  /** Those of them that the goal's scope takes in. */
  inScope: string[];
  hasCalledTools: boolean;
}

export function lastChange(goal: StandingGoal, closed: SessionState["closed"]): string {
  return `set → ${lastStateOf(goal, closed)}`;
}

/** What a goal's last state and its work say of its contract. One that was left before any work is a noop. */
export function goalEnding(goal: StandingGoal, { closed, retroAnswer }: SessionState, work: GoalWork): Known {
  const last = lastStateOf(goal, closed);
  const hasChanged = work.commits?.hashes.length || (work.hasCalledTools && work.changed?.length);
  const isUntried = !closed && !goal.lastTurnAt && !goal.movedFrom && !hasChanged;
  const known: Known = {
    completion: isUntried && COMPLETION_OF[last] === "completed_partial" ? "noop" : COMPLETION_OF[last],
    evidence: `The goal's last state is ${last}.`,
    change: lastChange(goal, closed),
  };
  const isProven = goal.state === "achieved" && (goal.checksDecide || goal.judgedBy === "command");
  const why = isProven ? undefined : whyOffTask(goal, retroAnswer, work);
  if (why === undefined) return known;
  const hasStrayed = hasChanged || retroAnswer?.verdict === "drifted";
  const strayed = retroAnswer?.cause ?? `Changed only ${listed(work.changed ?? [], 3) || "the history"}`;
  return { ...known, task: { score: 0, evidence: `Off the task: ${why}.` }, ...(hasStrayed && { strayed }) };
}

/** Files outrank the agent's words, both a claim of done and a verdict that it has since made good. */
function whyOffTask(
  { scope, text }: StandingGoal,
  retroAnswer: SessionState["retroAnswer"],
  { changed, inScope }: GoalWork,
): string | undefined {
  if (scope.length > 0 && changed) return inScope.length > 0 ? undefined : `nothing changed in ${listed(scope, 3)}`;
  if (retroAnswer?.verdict !== "drifted" || changed?.some((path) => sharesAWord(path, text))) return undefined;
  return "the last retro said DRIFTED, and no changed file is named after the goal";
}
