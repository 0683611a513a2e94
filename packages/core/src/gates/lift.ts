import { breakerProblem } from "../breaker.ts";
import { agentFailingProblem } from "../budget.ts";
import { goalState, unknownProblem } from "../goal.ts";
import { lastRetired, stillHolds } from "../hold.ts";
import type { Past } from "../past.ts";
import { problem, refuse } from "../problem.ts";
import type { CommandOf } from "../schema/commands.ts";
import type { EventData } from "../schema/events.ts";
import { goalInFlight, type MissionState } from "../state.ts";
import { shortId } from "../words.ts";
import { accept, type Decision, type GateContext, person } from "./gate.ts";

type Lift = EventData<"block.lifted">;

export function lift(state: MissionState, { goal, by }: CommandOf<"lift">, { write, past }: GateContext): Decision {
  if (goal !== undefined && goalState(state, goal, past) === undefined) return refuse(unknownProblem("goal", goal));
  const data = goal === undefined ? presentLift(state) : namedLift(state, goal, past);
  if (data) return accept(write(person(by), "block.lifted", data));
  const why = goal === undefined ? "Nothing is held, and no block takes a lift" : `Goal ${shortId(goal)} holds nothing`;
  return refuse(problem("nothing-to-lift", `${why}.`, "mission tick"));
}

/** In the order in which tick would meet the blocks. */
function presentLift(state: MissionState): Lift | undefined {
  const last = lastRetired(state);
  const isBlocking = breakerProblem(state) !== undefined || state.retirements.some((one) => stillHolds(state, one));
  const goals = last !== undefined && isBlocking ? goalsLift(state, last, undefined) : undefined;
  return goalInFlight(state) ? (sprintsLift(state) ?? goals) : (goals ?? sprintsLift(state));
}

function namedLift(state: MissionState, goal: string, past: Past | undefined): Lift | undefined {
  return goal === goalInFlight(state)?.id ? sprintsLift(state) : goalsLift(state, goal, past);
}

function sprintsLift(state: MissionState): Lift | undefined {
  return agentFailingProblem(state) && { grant: "SPRINTS", goal: goalInFlight(state)?.id ?? null, frees: [] };
}

/** Frees a goal and those retired before it: a person who lifts an old block has not seen the later ones. */
function goalsLift(state: MissionState, goal: string, past: Past | undefined): Lift | undefined {
  const unfreed = state.retirements.map((retirement) => retirement.goal);
  const place = (id: string): number => past?.goals.get(id)?.retiredAs ?? Number.NaN;
  const frees = unfreed.includes(goal)
    ? unfreed.slice(0, unfreed.indexOf(goal) + 1)
    : unfreed.filter((id) => place(id) < place(goal));
  return frees.length > 0 ? { grant: "GOALS", goal, frees } : undefined;
}
