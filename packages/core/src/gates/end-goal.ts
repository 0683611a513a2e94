import type { ApprovedState } from "../approval.ts";
import { ASSESS, EVALUATE, freshReport, voidProblem } from "../fresh.ts";
import { owns } from "../gaps.ts";
import { activeGoal, goalState, unknownProblem } from "../goal.ts";
import { type Problem, problem, refuse } from "../problem.ts";
import { retireProblems } from "../retire.ts";
import type { CommandOf } from "../schema/commands.ts";
import { openSprintProblem } from "../sprint.ts";
import type { Eval, Goal } from "../state.ts";
import { listed, shortId } from "../words.ts";
import { accept, type Decision, type GateContext, PLANNER } from "./gate.ts";

export function closeGoal(
  state: ApprovedState,
  command: CommandOf<"closeGoal">,
  { write, past }: GateContext,
): Decision {
  if (goalState(state, command.goal, past) === "met") return accept();
  const goal = activeGoal(state, command.goal, past);
  if ("code" in goal) return refuse(goal);
  const unsettled = voidProblem(state) ?? openSprintProblem(state);
  if (unsettled) return refuse(unsettled);
  const named = command.eval;
  if (named !== undefined && named !== state.eval?.id && !past?.evals.has(named))
    return refuse(unknownProblem("eval", named));
  const proof = proofOfMeeting(state, goal, named);
  return "code" in proof ? refuse(proof) : accept(write(PLANNER, "goal.met", { goal: goal.id, eval: proof.id }));
}

function proofOfMeeting(state: ApprovedState, goal: Goal, named: string | undefined): Eval | Problem {
  const notMet = (why: string, hint: string): Problem =>
    problem("eval-not-met", `Cannot close goal ${shortId(goal.id)}: ${why}.`, hint);
  const report = freshReport(state);
  const made = state.eval;
  if (!report) return notMet("work was recorded after the newest measurement began", ASSESS);
  if (made?.goal !== goal.id || made.state !== report.id)
    return notMet("the newest report has not been evaluated for it", EVALUATE);
  if ((named ?? made.id) !== made.id) return notMet("the eval named is not the newest", "mission goal close");
  return made.met ? made : notMet(`still failing: ${listed(made.gaps.map(({ id }) => id))}`, "mission tick");
}

export function retireGoal(
  state: ApprovedState,
  command: CommandOf<"retireGoal">,
  { write, past }: GateContext,
): Decision {
  if (goalState(state, command.goal, past) === "retired") return accept();
  const problems = retireProblems(state, command, past);
  const { goal, eval: made } = state;
  if (problems.length > 0 || !goal || !made) return refuse(...problems);
  const open = made.gaps.map(({ id }) => id).filter((id) => owns(goal, id));
  return accept(
    write(PLANNER, "goal.retired", { goal: goal.id, eval: made.id, state: made.state, baseline: made.baseline, open }),
  );
}
