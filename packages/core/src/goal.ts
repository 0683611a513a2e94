import { liftHint } from "./lift-hint.ts";
import type { Past } from "./past.ts";
import { type Problem, problem } from "./problem.ts";
import type { Goal, GoalState, MissionState } from "./state.ts";
import { SHORT_ID_LENGTH, shortId } from "./words.ts";

/** Where a goal stands, however old it is. With no id, the latest goal. */
export function goalState(state: MissionState, id: string | undefined, past: Past | undefined): GoalState | undefined {
  if (id === undefined || id === state.goal?.id) return state.goal?.state;
  // A block can name an older retired goal, and its lift must work for a caller that keeps no past.
  return isUnfreed(state, id) ? "retired" : past?.goals.get(id)?.state;
}

function isUnfreed(state: MissionState, id: string): boolean {
  return state.retirements.some(({ goal }) => goal === id);
}

export function unknownProblem(kind: "goal" | "eval" | "sprint" | "intent", reference: string): Problem {
  const tooShort =
    reference.length < SHORT_ID_LENGTH ? ` Give at least the last ${SHORT_ID_LENGTH} characters of its id.` : "";
  return problem(`unknown-${kind}`, `There is no ${kind} ${reference}.${tooShort}`);
}

/** The goal that a command means, if it is in flight, or why it can't be worked on. */
export function activeGoal(state: MissionState, reference: string | undefined, past: Past | undefined): Goal | Problem {
  const id = reference ?? state.goal?.id;
  if (id === undefined) return problem("unknown-goal", "No goal has been derived yet.", "mission tick");
  if (id === state.goal?.id && state.goal.state === "active") return state.goal;
  switch (goalState(state, id, past)) {
    case "met":
      return problem("goal-met", `Goal ${shortId(id)} is already met.`, "mission tick");
    case "retired": {
      const message = `Goal ${shortId(id)} is retired. Its gaps can only return in a new goal.`;
      return problem("goal-retired", message, isUnfreed(state, id) ? liftHint(id) : "mission tick");
    }
    case "superseded":
      return problem(
        "goal-superseded",
        `Goal ${shortId(id)} was superseded by a later goal or baseline.`,
        "mission tick",
      );
    default:
      return unknownProblem("goal", id);
  }
}
