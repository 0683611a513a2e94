import { foldOrder, isKnownFormat, type MissionEvent } from "./event.ts";
import type { Outcome } from "./schema/events.ts";
import type { Eval, GoalState } from "./state.ts";

export interface PastGoal {
  state: GoalState;
  gaps: string[];
  /** Its place among retirements, from 1. */
  retiredAs?: number;
}

export type PastEval = Pick<Eval, "goal" | "met" | "state">;

/** What a command needs of the history when it names something that the state no longer holds. */
export interface Past {
  goals: Map<string, PastGoal>;
  evals: Map<string, PastEval>;
  sprints: Map<string, Outcome>;
  /** The goal of each intent. */
  intents: Map<string, string>;
  latestGoal: PastGoal | undefined;
  baseline: string | undefined;
  retirements: number;
}

/** The past of a ledger with no events. */
export function emptyPast(): Past {
  return {
    goals: new Map(),
    evals: new Map(),
    sprints: new Map(),
    intents: new Map(),
    latestGoal: undefined,
    baseline: undefined,
    retirements: 0,
  };
}

/** The past of some events, in any order, for a command that names an older goal, eval or sprint. */
export function pastOf(events: Iterable<MissionEvent>): Past {
  const past = emptyPast();
  for (const event of [...events].sort(foldOrder)) remember(past, event);
  return past;
}

/** Adds an event to the past, in place. Events come in fold order. */
export function remember(past: Past, event: MissionEvent): void {
  if (!isKnownFormat(event)) return;
  switch (event.type) {
    case "baseline.set":
      supersede(past.latestGoal);
      past.baseline = event.id;
      break;
    case "goal.derived":
      supersede(past.latestGoal);
      past.latestGoal = {
        state: event.data.baseline === past.baseline ? "active" : "superseded",
        gaps: event.data.gaps,
      };
      past.goals.set(event.id, past.latestGoal);
      break;
    case "goal.met":
      end(past.goals.get(event.data.goal), "met");
      break;
    case "goal.retired": {
      const goal = past.goals.get(event.data.goal);
      end(goal, "retired");
      if (goal) goal.retiredAs ??= ++past.retirements;
      break;
    }
    case "eval.made":
      past.evals.set(event.id, { goal: event.data.goal, met: event.data.met, state: event.data.state });
      break;
    case "intent.created":
      past.intents.set(event.id, event.data.goal);
      break;
    case "sprint.closed":
      past.sprints.set(event.data.sprint, event.data.outcome);
      break;
    default:
  }
}

/** A goal that is left open gives way to a later goal or baseline. */
export function supersede(goal: { state: GoalState } | null | undefined): void {
  if (goal?.state === "active") goal.state = "superseded";
}

/** When two branches end a goal differently, the retirement stands, as its holds do. */
export function end(goal: { state: GoalState } | undefined, ending: "met" | "retired"): void {
  if (goal && goal.state !== "retired") goal.state = ending;
}
