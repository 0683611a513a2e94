import { listed } from "@mission-ledger/core/words";
import type { OUTCOMES } from "../events.ts";
import type { GoalState, SessionState, StandingGoal } from "../state.ts";
import type { Completion } from "./journal.ts";
import type { Commits, Known } from "./score.ts";
import { sharesAWord } from "./task-mention.ts";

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
  if (isProven) return known;
  const isAdrift = retroAnswer?.verdict === "drifted";
  const offTask = whyOffTask(goal, isAdrift, work);
  if (offTask === undefined) return { ...known, unsupported: whyUnsupported(goal, isAdrift, work) };
  const strayed = retroAnswer?.cause ?? `Changed only ${listed(work.changed ?? [], 3) || "the history"}`;
  const task = { score: 0, evidence: `Off the task: ${offTask}.` };
  return { ...known, task, isOffTask: true, ...((hasChanged || isAdrift) && { strayed }) };
}

/** The evidence against the work. It outranks the agent's claim of done. */
function whyOffTask(goal: StandingGoal, isAdrift: boolean, work: GoalWork): string | undefined {
  const { scope } = goal;
  if (scope.length > 0 && work.changed && work.inScope.length === 0) return `nothing changed in ${listed(scope, 3)}`;
  if (!isAdrift || hasFileNamedAfter(goal, work)) return undefined;
  return "the last retro said DRIFTED, and no changed file is named after the goal";
}

/** Why nothing but the agent's word shows that the work was on the goal. Work can drift inside its scope. */
function whyUnsupported(goal: StandingGoal, isAdrift: boolean, work: GoalWork): string | undefined {
  if (isAdrift) return "the last retro said DRIFTED";
  if (!work.changed) return "the files were not watched";
  if (work.changed.length === 0) return "no file changed";
  const isNarrow = goal.scope.length > 0 && !goal.scope.some((glob) => /^[./*]+$/.test(glob));
  if ((isNarrow && !goal.hasDrifted) || hasFileNamedAfter(goal, work)) return undefined;
  return `no changed file is named after the goal (${listed(work.changed, 3)})`;
}

function hasFileNamedAfter({ text }: StandingGoal, { inScope }: GoalWork): boolean {
  return inScope.some((path) => sharesAWord(path, text));
}
