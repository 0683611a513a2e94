import { type ContractsState, initialContracts } from "./contracts.ts";
import type { DataOf } from "./events.ts";

/** This many in a row with nothing to show pause a goal. */
export const IDLE_CONTINUATIONS = 3;

export type GoalState = "active" | "paused" | "achieved" | "blocked" | "budget_exhausted";

export type Continuation = DataOf<"turn.continued"> & { at: string };

/** Why the agent was let stop with its goal still active. */
export type Waiting = NonNullable<DataOf<"turn.ended">["waiting"]>;

export type RetroAnswer = Omit<DataOf<"retro.answered">, "tree"> & { at: string };

export interface StandingGoal extends Omit<DataOf<"goal.set">, "startedAt"> {
  state: GoalState;
  /** Set while it is paused by something other than a decision to pause it. */
  pausedBy: DataOf<"goal.paused">["cause"];
  waiting: Waiting | undefined;
  /** A check failed when it was set. Checks that passed before any work can refuse done, and can't grant it. */
  checksDecide: boolean;
  /** Who gave the last verdict on whether it is done. */
  judgedBy: DataOf<"goal.judged">["by"] | null;
  /** The agent gave `judge --done false`, and has not said done since. */
  saidNotDone: boolean;
  /** Stands for the project's files at the last retro's verdict. */
  reviewedTree: string | undefined;
  /** Some retro of it said DRIFTED. */
  hasDrifted: boolean;
  /** A release set it that kept no approvals of checks. */
  predatesApprovals: boolean;
  turnsUsed: number;
  /** When a turn was last counted. A resume doesn't forget it. */
  lastTurnAt: string | null;
  /** Whether the turn in progress is among `turnsUsed` already. */
  isTurnCounted: boolean;
  lastReason: string | null;
  createdAt: string;
  updatedAt: string;
  /** When it last became active. */
  activeSince: string;
  /** A background job that began before this, such as a server, is not waited for. */
  jobsSince: string;
  /** The last few since the agent was last let stop, oldest first. */
  continuations: Continuation[];
  /** Of the judge command, in a row. */
  judgeFailures: number;
}

/** How far one schedule's retros have reached, on the clock and in the session's file of tool calls. */
export type Coverage = DataOf<"retro.fired">["covered"][number];

/** One session, folded from its ledger. Nothing in it grows with the number of turns or tool calls. */
export interface SessionState {
  seq: number;
  /** Null until the ledger has a line. */
  id: string | null;
  openedAt: string | null;
  updatedAt: string | null;
  host: string | null;
  transcript: string | null;
  /** The host has quit this session, and not come back to it. */
  hasLeft: boolean;
  /** The host's word for why, such as `clear`. */
  leftFor: string | undefined;
  closed: (DataOf<"session.closed"> & { at: string }) | null;
  goal: StandingGoal | null;
  /** What happened to the goal that the person has not been told. */
  untold: { kind: string; text: string; times: number }[];
  covered: Coverage[];
  /** The last one since the goal was set. */
  retroAnswer: RetroAnswer | null;
  /** The last verdict was DRIFTED, and no full retro has followed. */
  owesFullRetro: boolean;
  contracts: ContractsState;
}

export function initialSession(): SessionState {
  return {
    seq: 0,
    id: null,
    openedAt: null,
    updatedAt: null,
    host: null,
    transcript: null,
    hasLeft: false,
    leftFor: undefined,
    closed: null,
    goal: null,
    untold: [],
    covered: [],
    retroAnswer: null,
    owesFullRetro: false,
    contracts: initialContracts(),
  };
}

export function isUnfinished({ goal, closed }: SessionState): boolean {
  return goal !== null && closed === null && goal.state !== "achieved";
}

/** A paused goal has not. */
export function hasEnded({ goal, closed }: SessionState): boolean {
  return goal !== null && (closed !== null || (goal.state !== "active" && goal.state !== "paused"));
}
