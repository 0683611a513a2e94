import { agentFailingProblem } from "../agents.ts";
import { breakerProblem } from "../breaker.ts";
import { brokenEnvironment } from "../environment.ts";
import { freshReport } from "../fresh.ts";
import { missionGaps } from "../gaps.ts";
import { goalState, unknownProblem } from "../goal.ts";
import { lastRetired, stillHolds } from "../hold.ts";
import { stuckGaps } from "../nowhere.ts";
import type { Past } from "../past.ts";
import { stalledProblem } from "../patience.ts";
import { problem, refuse } from "../problem.ts";
import type { CommandOf } from "../schema/commands.ts";
import type { EventData } from "../schema/events.ts";
import { goalInFlight, type MissionState } from "../state.ts";
import { isSkipped, openQuestions, personProblem } from "../steering.ts";
import { shortId } from "../words.ts";
import { accept, type Decision, type GateContext, person } from "./gate.ts";

// A lift grants one of three things. GOALS frees holds, questions and stuck gaps, and renews the patience, the rounds and
// the breaker. SPRINTS forgets the aborts. ENVIRONMENT hands a broken environment to an agent. The event lists what it
// frees, so that it can't clear what a merge brings in later.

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
  if (brokenEnvironment(state)) return { grant: "ENVIRONMENT", goal: null, frees: [] };
  const isHolding = breakerProblem(state) !== undefined || state.retirements.some((one) => stillHolds(state, one));
  const goals = wholeLift(state, lastRetired(state) ?? null, isHolding);
  return goalInFlight(state) ? (sprintsLift(state) ?? goals) : (goals ?? sprintsLift(state));
}

function namedLift(state: MissionState, goal: string, past: Past | undefined): Lift | undefined {
  if (goal === goalInFlight(state)?.id) return sprintsLift(state) ?? wholeLift(state, goal, false);
  return goal === lastRetired(state) ? wholeLift(state, goal, true) : goalsLift(state, goal, past);
}

/** Frees every hold and question, and renews the patience. */
function wholeLift(state: MissionState, goal: string | null, isHolding: boolean): Lift | undefined {
  const gaps = skipsThatBlock(state) ?? [...openQuestions(state).map(({ gap }) => gap), ...stuckAndNotSkipped(state)];
  const frees = state.retirements.map((retirement) => retirement.goal);
  if (!isHolding && gaps.length === 0 && !stalledProblem(state)) return undefined;
  return { grant: "GOALS", goal, frees, ...(gaps.length > 0 && { gaps }) };
}

function stuckAndNotSkipped(state: MissionState): string[] {
  return stuckGaps(state).filter((id) => !isSkipped(state, id));
}

/** A lift undoes a skip only when nothing else is left, so that lifting some other block never does. */
function skipsThatBlock(state: MissionState): string[] | undefined {
  const report = freshReport(state);
  const gaps = report && !goalInFlight(state) ? missionGaps(state, report.results) : [];
  return personProblem(state, gaps)?.code === "skipped" ? gaps.map(({ id }) => id) : undefined;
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
  const asked = openQuestions(state).filter((question) => [goal, ...frees].some((id) => id === question.goal));
  if (frees.length + asked.length === 0) return undefined;
  return { grant: "GOALS", goal, frees, ...(asked.length > 0 && { gaps: asked.map(({ gap }) => gap) }) };
}
