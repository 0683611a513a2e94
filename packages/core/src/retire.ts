import { EVALUATE, staleProblem, voidProblem } from "./fresh.ts";
import { activeGoal, unknownProblem } from "./goal.ts";
import type { Past } from "./past.ts";
import { type Problem, problem } from "./problem.ts";
import { closeHint } from "./sprint.ts";
import type { Goal, MissionState } from "./state.ts";
import { isWaiting } from "./steering.ts";
import { listed, shortId } from "./words.ts";
import { lacksIntent, waitingIntents } from "./work.ts";

/**
 * Every reason why a goal can't be retired: none, if it can. The `retireGoal` gate and `tick` both ask this.
 * The goal and the eval default to the newest. Telling an older one from an unknown one takes the `past`.
 */
export function retireProblems(
  state: MissionState,
  subject: { goal?: string | undefined; eval?: string | undefined } = {},
  past?: Past,
): Problem[] {
  const goal = activeGoal(state, subject.goal, past);
  if ("code" in goal) return [goal];
  const problems = [
    ...workProblems(state, goal),
    ...evalProblems(state, goal, subject.eval, past),
    staleProblem(state),
    voidProblem(state),
  ];
  return problems.filter((one) => one !== undefined);
}

function workProblems(state: MissionState, goal: Goal): Problem[] {
  const name = `Goal ${shortId(goal.id)}`;
  const gaps = goal.gaps.filter(({ id }) => !isWaiting(state, id));
  const untried = gaps.filter(lacksIntent).map(({ id }) => id);
  const waiting = gaps.filter((gap) => waitingIntents(state, gap).length > 0).map(({ id }) => id);
  const open = state.sprints.find((sprint) => sprint.goal === goal.id);
  return [
    untried.length > 0 &&
      problem("gap-without-intent", `${name} has no intent for ${listed(untried)}.`, "mission goal intents"),
    waiting.length > 0 &&
      problem("intent-without-plan", `${name} has an intent waiting for ${listed(waiting)}.`, "mission goal next"),
    open !== undefined && problem("sprint-open", `${name} has sprint ${shortId(open.id)} open.`, closeHint(open)),
  ].filter((one) => one !== false);
}

function evalProblems(
  state: MissionState,
  goal: Goal,
  reference: string | undefined,
  past: Past | undefined,
): Problem[] {
  const id = reference ?? state.eval?.id ?? goal.eval;
  const made = id === state.eval?.id ? state.eval : past?.evals.get(id);
  if (!made) return [unknownProblem("eval", id)];
  const name = `Eval ${shortId(id)}`;
  return [
    made !== state.eval && problem("eval-not-newest", `${name} is not the newest eval.`, "mission goal retire"),
    made.goal !== goal.id && problem("eval-not-of-goal", `${name} is not for goal ${shortId(goal.id)}.`, EVALUATE),
    made.met && problem("eval-met", `${name} lists no gap, so there is nothing to give up on.`, "mission goal close"),
    made.state !== state.report?.id && problem("eval-stale", `${name} is not of the newest report.`, EVALUATE),
  ].filter((one) => one !== false);
}
