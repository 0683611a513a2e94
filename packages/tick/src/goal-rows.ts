import { agentFailingProblem, agentWait } from "@mission-ledger/core/agents";
import { type ApprovedState, agentsOf } from "@mission-ledger/core/approval";
import { budgetProblem, reservedProblem } from "@mission-ledger/core/budget";
import { stalledProblem } from "@mission-ledger/core/patience";
import { retireProblems } from "@mission-ledger/core/retire";
import type { Eval, Goal, Report } from "@mission-ledger/core/state";
import { isTuned, noRoomProblem } from "@mission-ledger/core/tuning";
import { listed, shortId } from "@mission-ledger/core/words";
import { nextWork, type Work } from "@mission-ledger/core/work";
import { evaluate, unlessFilesChanged } from "./measuring.ts";
import type { Observed } from "./observed.ts";
import { blocked, blockedIf, type Step } from "./step.ts";

/** A goal is in flight, and the newest eval is of the fresh report. */
export function goalStep(state: ApprovedState, goal: Goal, report: Report, made: Eval, observed: Observed): Step {
  if (made.met) return closeGoal(goal, made);
  const work = nextWork(state, goal);
  if (work?.kind === "skip") return skip(goal, work);
  if (work) return sprintDelay(state, goal, work, report, observed) ?? sprint(state, goal, work);
  // A person may skip all of a goal's gaps before it has had an eval of its own.
  return made.goal === null ? evaluate(state, report) : retireGoal(state, goal, made);
}

/** A new goal's source eval will do. */
export function isEvaluatedFor(goal: Goal | undefined, report: Report, made: Eval): boolean {
  return made.state === report.id && (made.goal === (goal?.id ?? null) || made.id === goal?.eval);
}

function closeGoal(goal: Goal, made: Eval): Step {
  const subject = { goal: goal.id, eval: made.id };
  return {
    action: "CLOSE_GOAL",
    role: "mission-planner",
    reason: `Goal ${shortId(goal.id)} is met: ${listed(goal.gaps.map(({ id }) => id))}.`,
    ...subject,
    argv: ["goal", "close", goal.id, "--eval", made.id],
    command: { type: "closeGoal", ...subject },
  };
}

function skip(goal: Goal, { gap, intent }: Work): Step {
  return {
    action: "SKIP",
    role: "supervisor",
    reason: `${gap} passes already, so its sprint is skipped.`,
    goal: goal.id,
    gap,
    argv: ["sprint", "skip"],
    command: { type: "skipSprint", goal: goal.id, gap, ...(intent && { intent }) },
  };
}

function sprintDelay(
  state: ApprovedState,
  goal: Goal,
  { gap }: Work,
  report: Report,
  observed: Observed,
): Step | undefined {
  const wait = agentWait(state, observed.now);
  return (
    blockedIf(budgetProblem(state, observed.now)) ??
    blockedIf(agentFailingProblem(state), { grant: "SPRINTS", goal: goal.id }) ??
    unlessFilesChanged(state, report, observed, blockedIf(stalledProblem(state), { grant: "GOALS", goal: goal.id })) ??
    blockedIf(isTuned(state, gap) ? noRoomProblem(state, observed.now, observed.run) : undefined) ??
    blockedIf(reservedProblem(state)) ??
    (wait && { action: "WAIT", role: "supervisor", ...wait })
  );
}

function sprint(state: ApprovedState, goal: Goal, { gap }: Work): Step {
  return {
    action: "SPRINT",
    role: "supervisor",
    reason: `${gap} is the next gap to work on in goal ${shortId(goal.id)}.`,
    goal: goal.id,
    gap,
    argv: ["sprint", agentsOf(state.approval.mission).length === 0 ? "start" : "exec"],
    command: { type: "startSprint", goal: goal.id, gap },
  };
}

function retireGoal(state: ApprovedState, goal: Goal, made: Eval): Step {
  const subject = { goal: goal.id, eval: made.id };
  // A stale report or eval never gets this far: earlier rows answer them with ASSESS and EVALUATE.
  const [problem] = retireProblems(state, subject);
  if (problem) return blocked(problem, { goal: goal.id });
  return {
    action: "RETIRE_GOAL",
    role: "mission-planner",
    reason: `Goal ${shortId(goal.id)} has had its sprints, and still fails on ${listed(made.gaps.map(({ id }) => id))}.`,
    ...subject,
    argv: ["goal", "retire", goal.id, "--eval", made.id],
    command: { type: "retireGoal", ...subject },
  };
}
