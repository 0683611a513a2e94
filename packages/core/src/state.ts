import type { Sample } from "./sample.ts";
import type { CheckChange, CheckReview } from "./schema/check-change.ts";
import type { EventData, Failures, Outcome } from "./schema/events.ts";
import type { Finding } from "./schema/finding.ts";
import type { Criterion } from "./schema/mission.ts";

/** An event's data, with the id and time of the event that recorded it. */
export type Recorded<Data> = Data & { id: string; ts: string };

/** The criteria and pins, as a person accepted them. */
export type Baseline = Recorded<EventData<"baseline.set">>;
/** A person's acceptance of the mission's content. */
export type Approval = Recorded<EventData<"mission.approved">>;
/** One measurement of every criterion. */
export type Report = Recorded<EventData<"state.assessed">>;
/** The gaps of one report, for the whole mission or for one goal. */
export type Eval = Recorded<EventData<"eval.made">>;

/** Where a goal stands. */
export type GoalState = "active" | "met" | "retired" | "superseded";

/** A stated purpose for one attempt at one gap. */
export interface Intent {
  id: string;
  target: string;
  reason: string;
}

/** The work done on one of a goal's gaps. */
export interface GoalGap {
  id: string;
  /** By the newest report that is not void. */
  failing: boolean;
  /** Closed sprints that used a try. */
  tries: number;
  /** Tries since the last progress: the count toward `attemptsPerGap`. */
  attempts: number;
  /** Intents that no try has used up, oldest first. */
  intents: Intent[];
  extraIntents: number;
  /** The first and the best shortfall, once the gap has had a value. */
  shortfall: { start: number; best: number } | null;
  /** Whether an agent has used a try on it without aborting. */
  worked?: boolean;
  /** Whether it first passed, or reached a new best value, in this goal. */
  news?: boolean;
  /** How many of its sprints were unfinished, and so used no try. */
  unfinished?: number;
  /** Its last sprint was unfinished, so it goes first. */
  goesOn?: boolean;
  /** It has had the one conflict that costs no try. */
  conflicted?: boolean;
}

/** A few gaps, chosen to be worked on together. */
export interface Goal {
  id: string;
  ts: string;
  /** The whole-mission eval that it came from. */
  eval: string;
  state: GoalState;
  gaps: GoalGap[];
}

/** An attempt that has started and not closed. */
export interface OpenSprint extends Recorded<EventData<"plan.created">> {
  /** Null when a merge brought in a sprint whose goal was already superseded. */
  goal: string | null;
  gap: string | null;
  /** Why its measured work can't land yet. Such a sprint never expires. */
  waiting?: { reason: string; files: string[] };
  /** Another sprint of its agent aborted while it was open. If it aborts too, that is the same failure. */
  sawAbort?: boolean;
}

/** A person's words, for every later brief or for those of one gap. */
export interface Hint extends Recorded<EventData<"hint.given">> {
  /** The question that it answered. */
  answers?: string;
}

/** What an agent asked. It holds its gap until a person gives a hint or a lift. */
export interface Question {
  gap: string;
  text: string;
  sprint: string;
  goal: string | null;
}

/** A number's first and best shortfall. */
export interface Best {
  start: number;
  best: number;
  /** Whether every value so far was a whole number. */
  whole: boolean;
  /** Of the best's readings, if they varied. */
  noise?: Omit<Sample, "mean">;
}

/** An open-ended number's first readings, as distances, and what has come of it. */
export interface Tuning {
  start: Sample;
  /** The commit that they were of. */
  commit?: string | undefined;
  /** How often it has counted as progress. */
  gains: number;
  /** How long its newest reading took. */
  ms: number;
}

/** What a criterion's verdicts so far count for. */
export interface Votes {
  /** Its judge has said no at least once. */
  hasRefused: boolean;
  /** Its pass has won the vote before DONE. */
  isConfirmed: boolean;
  /** How many sprints had closed at the last verdict. */
  sprints: number;
}

/** What a judge last said of a criterion, and of which files. */
export interface Judgment {
  passed: boolean;
  reason?: string | undefined;
  tree?: string | undefined;
  commit?: string | undefined;
}

/** A retired goal that nobody has freed, and the gaps that it failed on. */
export interface Retirement {
  goal: string;
  open: string[];
}

/** Where a criterion that only a person can judge stands. */
export interface Review {
  state: "claimed" | "accepted" | "rejected";
  reason?: string | undefined;
  /** How many sprints had closed when it was accepted. */
  sprints?: number;
}

/** A change to the checks that has landed, and that a person may accept or reject. */
export interface Proposal {
  sprint: string;
  gap: string | null;
  /**
   * `agreed`: the policy makes the judge's yes enough. `rejected`: a commit has yet to take it back. `conflict`: no
   * commit could, so a sprint must.
   */
  standing: "waiting" | "agreed" | "accepted" | "rejected" | "conflict" | "taken-back";
  /** The agent's. An edit that no judge could be got to read has none. */
  reason?: string | undefined;
  changes: CheckChange[];
  verdict?: CheckReview["verdict"];
  commit?: string | undefined;
  /** What a rejection takes back. Left out, the whole commit. */
  files?: string[] | undefined;
  /** The person's reason. */
  rejection?: string | undefined;
}

/** What has been spent since the budget was last reset. */
export interface Spent {
  sprints: number;
  usd: number;
  tokens: number;
}

/** A value, or whether the criterion passed if it has none. */
export type Observation = number | boolean;

/** What the reports have shown of a criterion. It is forgotten when a person accepts other tests. */
export interface Measured {
  /** If so, it is a regression whenever it fails. */
  hasPassed: boolean;
  first: Observation;
  /** The newest few, oldest first. */
  recent: Observation[];
  flaky: boolean;
  /** Once it has had a value. */
  shortfall?: Best;
  /** It failed in its first report. */
  wasGap?: boolean;
  /** It has given two answers on one tree. False for a number that has been shown to be exact. */
  varies?: boolean;
  tuning?: Tuning;
}

/** The sprints in a row on one gap that went nowhere. */
export interface Nowhere {
  sprints: number;
  /** What the newest was refused for. */
  refusals: string[];
  /** The agent's last words. */
  note?: string | undefined;
  /** Once the gap is stuck: on which files. */
  tree?: string | undefined;
}

/** All that is known of one criterion. An approval that changes the criterion starts its record again. */
export interface CriterionState {
  id: string;
  /** Absent until its first report. */
  measured?: Measured;
  /** How many times it has moved along the list of agents. */
  escalations?: number;
  nowhere?: Nowhere;
  skipped?: boolean;
  question?: Question;
  review?: Review;
  judgment?: Judgment;
  votes?: Votes;
  /** A sprint has worked on it since its judge was last asked. */
  awaitsJudge?: boolean;
}

/** Aborts since the last sprint that worked. */
export interface AbortCounts {
  /** Those without `retryAt`. */
  aborts: number;
  /** Those with it. */
  throttles: number;
}

/** All that is known of one of the mission's agents. An approval or a lift starts its record again. */
export interface AgentState extends AbortCounts {
  /** It takes no sprint before this. */
  until: string | null;
}

/** The aborts in a row of all agents together, and when the first and the newest closed. */
export interface Outage extends AbortCounts {
  first: string;
  newest: string;
}

/** An outage of something that `setup` or a criterion needs. */
export interface Environment {
  /** `recovered` keeps the clock until a sprint has worked. `lifted` lasts until the next report. */
  status: "waiting" | "blocked" | "recovered" | "lifted";
  /** When it first and last failed, and how often. */
  first: string;
  newest: string;
  failures: number;
  failing: Failures;
  /** The last commit where that worked. */
  commit?: string | undefined;
  output?: string | undefined;
}

/** Something that an agent wants later sprints to know. */
export interface Lesson {
  text: string;
  sprint: string;
}

/** A closed sprint, as the next brief tells of it. */
export interface Attempt {
  sprint: string;
  gap: string | null;
  outcome: Outcome;
  note?: string | undefined;
  before?: Observation | undefined;
  /** Absent until the next report. */
  after?: Observation | undefined;
  /** The criteria that passed before it and failed after. */
  broke?: string[];
  findings?: Finding[] | undefined;
  landed?: boolean | undefined;
  candidate?: string | undefined;
  interrupted?: boolean | undefined;
  unfinished?: boolean | undefined;
  question?: string | undefined;
  /** What it did to the checks, and why, if it landed. */
  checks?: CheckReview | undefined;
  proposal?: string | undefined;
  goal: string | null;
}

/** The newest commit that a sprint landed, or that a person has had the work go on from since. */
export interface Landed {
  commit: string;
  sprint?: string;
}

/** Everything that decisions read. It is plain JSON, and it does not grow with the ledger. */
export interface MissionState {
  /** The highest `seq` folded. */
  seq: number;
  approval: Approval | null;
  baseline: Baseline | null;
  report: Report | null;
  eval: Eval | null;
  /** The latest goal, in flight or not. */
  goal: Goal | null;
  sprints: OpenSprint[];
  spent: Spent;
  /** One for each of the baseline's criteria, in its order. */
  criteria: CriterionState[];
  /** One for each of the mission's agents, in its order. A mission that names none has one: its caller's. */
  agents: AgentState[];
  outage: Outage | null;
  /** What a folder must have had on its branch to take part. Absent until a sprint lands. */
  landed?: Landed;
  environment?: Environment;
  /** The mission's `setup` has changed since the newest report. */
  isSetupUntried?: boolean;
  /** The first commit that landed without a hook, until that hook accepts the whole change. */
  skippedHookSince?: string;
  /** The newest few, oldest first. */
  lessons?: Lesson[];
  /** Whether any sprint has ever closed without aborting. */
  hasWorked: boolean;
  /** The events that outdate a report: reports, rejected reviews, and closed sprints other than skips. */
  seen: number;
  /** Closed sprints other than skips, over the whole ledger. */
  sprintsClosed: number;
  /** The sprints that have worked since a criterion first passed or reached a new best value. */
  sprintsWithoutProgress: number;
  /** Counted from 1, since the last approval or lift. */
  round: number;
  retirements: Retirement[];
  /** The goals retired since the breaker was last reset. */
  retiredInARow: string[];
  stops: Recorded<EventData<"mission.stopped">>[];
  /** The newest few, oldest first. */
  hints: Hint[];
  /** The newest few, oldest first. */
  attempts: Attempt[];
  /** All that need something more, and the newest few others, oldest first. Absent until the first. */
  proposals?: Proposal[];
}

/** The state of a ledger with no events. */
export function initialState(): MissionState {
  return {
    seq: 0,
    approval: null,
    baseline: null,
    report: null,
    eval: null,
    goal: null,
    sprints: [],
    spent: { sprints: 0, usd: 0, tokens: 0 },
    criteria: [],
    agents: [],
    outage: null,
    hasWorked: false,
    seen: 0,
    sprintsClosed: 0,
    sprintsWithoutProgress: 0,
    round: 1,
    retirements: [],
    retiredInARow: [],
    stops: [],
    hints: [],
    attempts: [],
  };
}

/** Undefined if the baseline has no such criterion, as after a merge or an edit. */
export function criterionState(state: MissionState, id: string | null | undefined): CriterionState | undefined {
  return state.criteria.find((one) => one.id === id);
}

/** The baseline's criterion of that id. */
export function criterionOf({ baseline }: MissionState, id: string | null | undefined): Criterion | undefined {
  return baseline?.criteria.find((one) => one.id === id);
}

export function hasPassed(state: MissionState, id: string): boolean {
  return criterionState(state, id)?.measured?.hasPassed ?? false;
}

export function goalInFlight(state: MissionState): Goal | undefined {
  return state.goal?.state === "active" ? state.goal : undefined;
}
