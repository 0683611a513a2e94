import { type ApprovedState, policyOf } from "../approval.ts";
import { breakerProblem } from "../breaker.ts";
import { budgetProblem } from "../budget.ts";
import { nextGaps, pickable, pickGoalProblem, startsNewRound } from "../derive.ts";
import { EVALUATE, staleProblem, voidProblem } from "../fresh.ts";
import { unknownProblem } from "../goal.ts";
import { allHeldProblem, holderOf } from "../hold.ts";
import { liftHint } from "../lift-hint.ts";
import type { Past } from "../past.ts";
import { stalledProblem } from "../patience.ts";
import { type Problem, problem, refuse } from "../problem.ts";
import type { CommandOf } from "../schema/commands.ts";
import type { Gap } from "../schema/events.ts";
import { type Eval, goalInFlight } from "../state.ts";
import { personProblem, waitingProblem } from "../steering.ts";
import { listed, shortId } from "../words.ts";
import { accept, type Decision, type GateContext, PLANNER, personOr, present } from "./gate.ts";

export function deriveGoal(state: ApprovedState, command: CommandOf<"deriveGoal">, context: GateContext): Decision {
  const { pick, top, by } = command;
  if (pick && (pick.length === 0 || top !== undefined || by === undefined)) {
    return refuse(
      problem("invalid-command", "`pick` takes at least one gap, needs `by`, and can't stand beside `top`."),
    );
  }
  const source = sourceEval(state, command.eval, context.past);
  if ("code" in source) return refuse(source);

  const problems = [
    breakerProblem(state),
    ...(pick
      ? pick.map((id) => pickProblem(state, source.gaps, id))
      : [personProblem(state, source.gaps) ?? allHeldProblem(state, source.gaps)]),
    budgetProblem(state, context.now),
    stalledProblem(state),
  ].filter((one) => one !== undefined);
  if (problems.length > 0) return refuse(...problems);
  const unpicked = pick ? undefined : pickGoalProblem(state, source.gaps);
  if (unpicked) return refuse(unpicked);

  const gaps = pick ? [...new Set(pick)] : nextGaps(state, source.gaps, top ?? policyOf(state).gapsPerGoal);
  const frees = startsNewRound(state, source.gaps) ? state.retirements.map(({ goal }) => goal) : undefined;
  const data = present({ eval: source.id, baseline: state.baseline.id, gaps, frees });
  return accept(context.write(personOr(PLANNER, pick && by), "goal.derived", data));
}

/** The whole-mission eval of a fresh report, with a gap in it. */
function sourceEval(state: ApprovedState, reference: string | undefined, past: Past | undefined): Eval | Problem {
  const inFlight = goalInFlight(state);
  if (inFlight)
    return problem("goal-in-flight", `Goal ${shortId(inFlight.id)} is still in flight.`, "mission goal check");
  const unusable = staleProblem(state) ?? voidProblem(state);
  if (unusable) return unusable;
  const made = state.eval;
  if (reference !== undefined && reference !== made?.id) {
    if (!past?.evals.has(reference)) return unknownProblem("eval", reference);
    return problem("eval-not-newest", `Eval ${shortId(reference)} is not the newest eval.`, "mission goal derive");
  }
  if (!made || made.state !== state.report?.id || made.goal !== null) {
    return problem("eval-stale", "The newest report has not been evaluated for the whole mission.", EVALUATE);
  }
  return made.met ? problem("eval-met", "The mission has no gap to make a goal of.") : made;
}

function pickProblem(state: ApprovedState, gaps: Gap[], id: string): Problem | undefined {
  const gap = gaps.find((one) => one.id === id);
  const others = pickable(state, gaps);
  if (others.includes(id)) return undefined;
  const instead = others.length > 0 ? ` Pick from: ${listed(others)}.` : "";
  if (!gap) return problem("unknown-gap", `${id} is not a failing criterion.${instead}`);
  const waiting = waitingProblem(state, id);
  if (waiting) return waiting;
  const hint = others.length > 0 ? `mission goal derive --pick ${others[0]} --by NAME` : liftHint(holderOf(state, id));
  return problem("gap-held", `${id} is held, since a retired goal failed on it.${instead}`, hint);
}
