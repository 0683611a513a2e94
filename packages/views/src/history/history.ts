import { type EventOf, isKnownFormat, isOfType, type LedgerEvent, type MissionEvent } from "@mission-ledger/core/event";
import { freshReport, isVoid } from "@mission-ledger/core/fresh";
import { brokenBetween, resultFor } from "@mission-ledger/core/gaps";
import { emptyPast, type Past, remember } from "@mission-ledger/core/past";
import { apply } from "@mission-ledger/core/reduce/apply";
import { observationOf } from "@mission-ledger/core/reduce/recent";
import { reviewsOwed } from "@mission-ledger/core/review";
import type { Result } from "@mission-ledger/core/schema/events";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import {
  criterionOf,
  type GoalState,
  initialState,
  type MissionState,
  type Observation,
} from "@mission-ledger/core/state";
import { agentNames } from "../agent-name.ts";
import { eventText } from "../event-text.ts";
import { type Decider, deciderOf } from "../values.ts";

// Folds a ledger into its goals, sprints and regressions. A sprint's effect is the difference between the reports before
// and after it. In fold order those may be another branch's, so each event carries a trail of what its own ancestors
// measured, and effects are read from that.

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
  decider: Decider | undefined;
  /** Absent if it was opened by hand. */
  agent: string | undefined;
  /** Whether the reports before and after it are of the same files. */
  isUnchanged?: boolean;
}

export interface GoalRecord {
  derived: EventOf<"goal.derived">;
  sprints: SprintRecord[];
  ended?: EventOf<"goal.met" | "goal.retired">;
  /** The lift, approval, baseline or round that ended its holds. */
  freed?: LedgerEvent;
}

/** A criterion that passed in one report and failed in the next. */
export interface Regression {
  criterion: string;
  report: EventOf<"state.assessed">;
  /** The sprints that closed between the two. With none, the files were changed outside a sprint. */
  sprints: SprintRecord[];
  isJudged: boolean;
}

/** A criterion's readings in the reports that count, each with how many sprints had closed by then. */
export type Course = [sprints: number, reading: Observation][];

/** The second fold: all that views tell of the past. Unlike the state, it grows with the ledger. */
export interface History {
  state: MissionState;
  past: Past;
  /** As they are stored, in fold order. */
  events: LedgerEvent[];
  /** As the reducer understood them, like the events in every field below. */
  byId: Map<string, LedgerEvent>;
  goals: Map<string, GoalRecord>;
  sprints: Map<string, SprintRecord>;
  regressions: Regression[];
  /** By criterion. A new baseline ends only the courses of the criteria that it changes. */
  courses: Map<string, Course>;
  /** By the id of an eval or a goal's close: the reviews that it took for passes. */
  owed: Map<string, string[]>;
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
    courses: new Map(),
    owed: new Map(),
    trails: new Map(),
  };
}

/** Adds an event in place. Events come in fold order. */
export function record(history: History, stored: LedgerEvent): void {
  const { retirements: held, baseline } = history.state;
  const event = apply(history.state, stored) as LedgerEvent;
  remember(history.past, event);
  history.events.push(stored);
  history.byId.set(event.id, event);
  const trail = trailBefore(history.trails, event);
  history.trails.set(event.hash, trail);
  if (!isKnownFormat(event)) return;
  if (isOfType(event, "eval.made", "goal.met")) recordOwed(history, event);
  switch (event.type) {
    case "baseline.set":
      history.courses = coursesKept(history.courses, baseline?.criteria ?? [], event.data.criteria);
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
      recordFreeing(history, event, event.data.frees ?? []);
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

/** The criteria that a report measured. Any other event has none. */
export function criteriaAt({ byId }: History, event: MissionEvent): Criterion[] {
  const baseline = isOfType(event, "state.assessed") ? byId.get(event.data.baseline) : undefined;
  return isOfType(baseline, "baseline.set") ? baseline.data.criteria : [];
}

/** A stored event as the reducer understood it. */
export function understood({ byId }: History, stored: LedgerEvent): LedgerEvent {
  const event = byId.get(stored.id);
  return event?.hash === stored.hash ? event : stored;
}

/** An event in words, in the light of what was known then. */
export function textAt(history: History, stored: LedgerEvent): string {
  const event = understood(history, stored);
  return eventText(event, criteriaAt(history, event), history.owed.get(event.id));
}

function recordOwed({ state, goals, owed }: History, { id, data }: EventOf<"eval.made" | "goal.met">): void {
  const gaps = goals.get(data.goal ?? "")?.derived.data.gaps;
  const reviews = reviewsOwed(state, gaps);
  if (reviews.length > 0) owed.set(id, reviews);
}

function coursesKept(courses: Map<string, Course>, before: Criterion[], after: Criterion[]): Map<string, Course> {
  const measuring = ({ title, description, ...rest }: Criterion): string => JSON.stringify(Object.entries(rest).sort());
  const known = new Set(before.map(measuring));
  return new Map(after.filter((one) => known.has(measuring(one))).map(({ id }) => [id, courses.get(id) ?? []]));
}

function recordFreeing({ goals }: History, event: LedgerEvent, frees: string[]): void {
  for (const id of frees) {
    const goal = goals.get(id);
    if (goal) goal.freed ??= event;
  }
}

function recordOpening(
  { byId, goals, sprints, state }: History,
  opened: EventOf<"plan.created">,
  { results }: Trail,
): void {
  const named = byId.get(opened.data.intent);
  const intent = isOfType(named, "intent.created") ? named : undefined;
  const before = resultFor(results, intent?.data.gap ?? null);
  const { owner, agent = owner === undefined ? undefined : 0 } = opened.data;
  const sprint: SprintRecord = {
    opened,
    intent,
    before: before && observationOf(before),
    broke: [],
    decider: deciderOf(criterionOf(state, intent?.data.gap)),
    agent: agent === undefined ? undefined : agentNames(state)[agent],
  };
  sprints.set(opened.id, sprint);
  if (intent) goals.get(intent.data.goal)?.sprints.push(sprint);
}

function recordClosing({ sprints, state }: History, closed: EventOf<"sprint.closed">, trail: Trail): Trail {
  const sprint = sprints.get(closed.data.sprint);
  if (!sprint || sprint.closed) return trail;
  sprint.closed = closed;
  if (closed.data.outcome === "skipped") return trail;
  sprint.number = state.sprintsClosed;
  const { landed, results } = closed.data;
  if (landed === false) {
    // No later report is of its work, and with sprints side by side the next one is of another's.
    const [now, own] = [trail.results, results].map((some) => resultFor(some, gapOf(sprint)));
    const isSame = !results && closed.data.findings?.some(({ kind }) => kind === "no-change");
    sprint.before = now && observationOf(now);
    sprint.after = own ? observationOf(own) : isSame ? sprint.before : undefined;
    return trail;
  }
  // It was measured on top of whatever landed while it was open.
  const tip = landed && resultFor(trail.results, gapOf(sprint));
  if (tip) sprint.before = observationOf(tip);
  return { ...trail, unmeasured: [...trail.unmeasured, sprint] };
}

function recordReport(history: History, report: EventOf<"state.assessed">, trail: Trail): Trail {
  if (isVoid(report.data)) return trail;
  const { state, courses, regressions } = history;
  const { results, tree } = report.data;
  const sprints = trail.unmeasured.filter(({ measured }) => !measured);
  const deciderFor = (id: string): Decider | undefined =>
    deciderOf(criteriaAt(history, report).find((one) => one.id === id));
  // A claim that a person rejects was never a pass.
  const broke = brokenBetween(trail.results, results).filter((id) => deciderFor(id) !== "person");
  if (report.data.baseline === state.baseline?.id)
    for (const criterion of broke)
      regressions.push({ criterion, report, sprints, isJudged: deciderFor(criterion) === "model" });
  for (const sprint of sprints) {
    const result = resultFor(results, gapOf(sprint));
    const isUnchanged = tree !== undefined && tree === trail.tree;
    Object.assign(sprint, { after: result && observationOf(result), measured: report, broke, isUnchanged });
  }
  // The charts follow the whole ledger, and a report that a merge made stale never saw all of it.
  for (const result of freshReport(state) ? results : []) {
    if (!courses.has(result.criterion)) courses.set(result.criterion, []);
    courses.get(result.criterion)?.push([state.sprintsClosed, observationOf(result)]);
  }
  return { results, tree, unmeasured: [] };
}

/** What an event's own ancestors hold, so that a merged branch's report is never taken for a sprint's effect. */
interface Trail {
  /** Those of the newest report that counts. */
  results: Result[];
  tree?: string | undefined;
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
