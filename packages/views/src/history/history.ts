import { apply } from "@mission-ledger/core/apply";
import { type EventOf, isKnownFormat, isOfType, type LedgerEvent } from "@mission-ledger/core/event";
import { freshReport, isVoid } from "@mission-ledger/core/fresh";
import { brokenBetween, resultFor } from "@mission-ledger/core/gaps";
import { emptyPast, type Past, remember } from "@mission-ledger/core/past";
import { observationOf } from "@mission-ledger/core/reduce/recent";
import type { Result } from "@mission-ledger/core/schema/events";
import { type GoalState, initialState, type MissionState, type Observation } from "@mission-ledger/core/state";

/** One attempt, from its intent to its measured effect. */
export interface SprintRecord {
  opened: EventOf<"plan.created">;
  /** Absent only where a forged line names no intent. */
  intent: EventOf<"intent.created"> | undefined;
  closed?: EventOf<"sprint.closed">;
  /** Its place among the sprints that ran, from 1. A skip has none. */
  number?: number;
  before: Observation | undefined;
  after?: Observation | undefined;
  /** The first report after it on its own branch. */
  measured?: EventOf<"state.assessed">;
  /** What passed before it and failed in that report. */
  broke: string[];
}

export interface GoalRecord {
  derived: EventOf<"goal.derived">;
  sprints: SprintRecord[];
  ended?: EventOf<"goal.met" | "goal.retired">;
  /** The lift, approval or baseline that ended its holds. */
  freed?: LedgerEvent;
}

/** A criterion that passed in one report and failed in the next. */
export interface Regression {
  criterion: string;
  report: EventOf<"state.assessed">;
  /** The sprints that closed between the two. With none, the files were changed outside a sprint. */
  sprints: SprintRecord[];
}

/** A report that counts, and how many sprints had closed by then. */
export interface Measurement {
  sprints: number;
  results: Result[];
}

/** The second fold: all that views tell of the past. Unlike the state, it grows with the ledger. */
export interface History {
  state: MissionState;
  past: Past;
  /** By id, in fold order. */
  byId: Map<string, LedgerEvent>;
  events: LedgerEvent[];
  goals: Map<string, GoalRecord>;
  sprints: Map<string, SprintRecord>;
  regressions: Regression[];
  /** On the current baseline. */
  measurements: Measurement[];
  /** As of each event, by its hash. */
  trails: Map<string, Trail>;
}

export function emptyHistory(): History {
  return {
    state: initialState(),
    past: emptyPast(),
    byId: new Map(),
    events: [],
    goals: new Map(),
    sprints: new Map(),
    regressions: [],
    measurements: [],
    trails: new Map(),
  };
}

/** Adds an event in place. Events come in fold order. */
export function record(history: History, event: LedgerEvent): void {
  const held = history.state.retirements;
  apply(history.state, event);
  remember(history.past, event);
  history.events.push(event);
  history.byId.set(event.id, event);
  const trail = trailBefore(history.trails, event);
  history.trails.set(event.hash, trail);
  if (!isKnownFormat(event)) return;
  switch (event.type) {
    case "baseline.set":
      history.measurements = [];
      history.trails.set(event.hash, NO_TRAIL);
      recordFreeing(
        history,
        event,
        held.map(({ goal }) => goal),
      );
      break;
    case "mission.approved":
    case "block.lifted":
      recordFreeing(history, event, event.data.frees);
      break;
    case "goal.derived":
      history.goals.set(event.id, { derived: event, sprints: [] });
      break;
    case "goal.met":
    case "goal.retired": {
      const goal = history.goals.get(event.data.goal);
      if (goal && goal.ended?.type !== "goal.retired") goal.ended = event;
      break;
    }
    case "plan.created":
      recordOpening(history, event, trail);
      break;
    case "sprint.closed":
      history.trails.set(event.hash, recordClosing(history, event, trail));
      break;
    case "state.assessed":
      history.trails.set(event.hash, recordReport(history, event, trail));
      break;
    default:
  }
}

export function stateOf({ past }: History, { derived }: GoalRecord): GoalState {
  return past.goals.get(derived.id)?.state ?? "superseded";
}

export function gapOf({ intent }: SprintRecord): string | null {
  return intent?.data.gap ?? null;
}

function recordFreeing({ goals }: History, event: LedgerEvent, frees: string[]): void {
  for (const id of frees) {
    const goal = goals.get(id);
    if (goal) goal.freed ??= event;
  }
}

function recordOpening({ byId, goals, sprints }: History, opened: EventOf<"plan.created">, { results }: Trail): void {
  const named = byId.get(opened.data.intent);
  const intent = isOfType(named, "intent.created") ? named : undefined;
  const before = resultFor(results, intent?.data.gap ?? null);
  const sprint: SprintRecord = { opened, intent, before: before && observationOf(before), broke: [] };
  sprints.set(opened.id, sprint);
  if (intent) goals.get(intent.data.goal)?.sprints.push(sprint);
}

function recordClosing({ sprints, state }: History, closed: EventOf<"sprint.closed">, trail: Trail): Trail {
  const sprint = sprints.get(closed.data.sprint);
  if (!sprint || sprint.closed) return trail;
  sprint.closed = closed;
  if (closed.data.outcome === "skipped") return trail;
  sprint.number = state.sprintsClosed;
  return { ...trail, unmeasured: [...trail.unmeasured, sprint] };
}

function recordReport(history: History, report: EventOf<"state.assessed">, trail: Trail): Trail {
  if (isVoid(report.data)) return trail;
  const { state, measurements, regressions } = history;
  const { results } = report.data;
  const sprints = trail.unmeasured.filter(({ measured }) => !measured);
  const broke = brokenBetween(trail.results, results);
  if (report.data.baseline === state.baseline?.id)
    for (const criterion of broke) regressions.push({ criterion, report, sprints });
  for (const sprint of sprints) {
    const result = resultFor(results, gapOf(sprint));
    Object.assign(sprint, { after: result && observationOf(result), measured: report, broke });
  }
  // The charts follow the whole ledger, and a report that a merge made stale never saw all of it.
  if (freshReport(state)) measurements.push({ sprints: state.sprintsClosed, results });
  return { results, unmeasured: [] };
}

/** What an event's own ancestors hold, so that a merged branch's report is never taken for a sprint's effect. */
interface Trail {
  /** Those of the newest report that counts. */
  results: Result[];
  /** The sprints that closed after it. */
  unmeasured: SprintRecord[];
}

const NO_TRAIL: Trail = { results: [], unmeasured: [] };

/** After a merge a criterion has passed if it did on any branch, so that losing it is a regression. */
function trailBefore(trails: Map<string, Trail>, { prev }: LedgerEvent): Trail {
  const branches = prev.map((hash) => trails.get(hash) ?? NO_TRAIL);
  if (branches.length < 2) return branches[0] ?? NO_TRAIL;
  const results = new Map<string, Result>();
  for (const result of branches.flatMap((branch) => branch.results))
    if (!results.get(result.criterion)?.passed) results.set(result.criterion, result);
  return { results: [...results.values()], unmeasured: [...new Set(branches.flatMap(({ unmeasured }) => unmeasured))] };
}
