import type { ApprovedState, MissionFileFinding } from "@mission-ledger/core/approval";
import type { Found } from "@mission-ledger/core/environment";
import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Occasion } from "@mission-ledger/core/occasion";
import type { Problem } from "@mission-ledger/core/problem";
import type { Command, CommandOf, Reading } from "@mission-ledger/core/schema/commands";
import type { Failures } from "@mission-ledger/core/schema/events";
import type { MissionState, OpenSprint } from "@mission-ledger/core/state";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import type { Observed } from "@mission-ledger/tick/observed";
import type { Step } from "@mission-ledger/tick/step";
import type { AgentRun, AgentRunner, Place } from "./agent.ts";
import type { BriefContext } from "./brief/page.ts";

/** The next step, and the state that it follows from: that of an empty ledger, if this one is damaged. */
export interface NextStep {
  step: Step;
  state: MissionState;
}

/** What a run tells whoever is watching. */
export type RunUpdate =
  | ({ type: "step" } & NextStep)
  | { type: "measuring"; criterion: string }
  | { type: "appended"; events: LedgerEvent[] }
  | { type: "warning"; text: string };

/** How long work is watched and stopped. */
export interface Watch {
  signal: AbortSignal;
  /** If it returns a promise for `step` or `appended`, the run waits for it. */
  tell: (update: RunUpdate) => unknown;
}

/** What the loop lends to a workspace. */
export interface RunContext extends Watch {
  store: Store;
  ledger: MissionLedger;
  now(): string;
  /** Appends, and tells of it. Throws a `RefusalError` if the gate refuses. */
  execute(command: Command): Promise<LedgerEvent[]>;
  /** Records a report of the tip, unless the mission has moved on. False if the environment broke it, or the run is stopping. */
  record(measurement: Measurement): Promise<boolean>;
  /** For judges. */
  agents: AgentRunner;
  /** Each text is told once. */
  warn(text: string): void;
}

/** A report that has yet to be recorded. Without `seen`, it is of the mission as it then is. */
export type Measurement = CommandOf<"assess"> & { results: Reading[] };

/** What became of a sprint's work. The gate makes the outcome from this and the agent's word. */
export interface Finished
  extends Pick<
    CommandOf<"closeSprint">,
    "findings" | "results" | "commits" | "candidate" | "landed" | "usage" | "sandbox" | "proposal" | "checks" | "pins"
  > {
  hasChangedFiles?: boolean | undefined;
  /** The run was stopped before the work could be measured. If its agent had finished, the sprint stays open for the next. */
  interrupted?: boolean | undefined;
  /** Of the files as they now are. It is recorded after the close, so that nothing is measured twice. */
  report?: Measurement | undefined;
  /** Why the work can't land yet. The sprint stays open, the run ends, and the next run's `recover` gives it again. */
  waiting?: (Problem & { files?: string[] | undefined }) | undefined;
}

/** Where a sprint's agent works, and what its brief says of that place. */
export interface Begun extends Place, Pick<BriefContext, "outputOf" | "startsFrom"> {
  /** How long the place took to set up, if that is not to come out of the agent's time. */
  setupMs?: number | undefined;
  /** The place holds an agent's finished work that was never measured, so no agent is started. */
  finished?: AgentRun | undefined;
  setupFailed?: boolean | undefined;
}

/** One try on the last commit where some things worked. */
export interface Retried extends Found {
  commit?: string | undefined;
  /** What the commands that failed said. */
  output?: string | undefined;
}

/** A sprint that an earlier run left open, with as much as is known of its agent's run. */
export interface LeftSprint {
  sprint: string;
  run: AgentRun;
}

/**
 * Where sprints run and criteria are measured: with no files, or in private checkouts. A run calls `recover`
 * first and `close` last. No two calls of `measure`, `finish` and `retry` overlap. A `RefusalError` from any method ends the run.
 */
export interface Workspace {
  /** Recorded in the sprints that it opens. */
  readonly owner?: string | undefined;
  /** The mission file as it is now, if the mission has one. */
  missionFile(): Promise<MissionFileFinding | undefined>;
  /** Adds what it knows to `observed`. It needs no `recover`, and changes nothing of the person's. */
  observe(state: MissionState, observed: Observed): Promise<Observed>;
  /** Takes the lease, and clears up after a run that died. The loop hands each sprint to `finish`. */
  recover(): Promise<LeftSprint[]>;
  /** For a sprint whose worker is lost: how its agent ended, if its work can be had here. The loop hands it to `finish`. */
  takeOver?(sprint: OpenSprint): Promise<AgentRun | undefined>;
  /** Before a run's first step. Refuses what would waste the night, and says whether the newest report is of other files. */
  prepare(state: ApprovedState): Promise<{ isOutdated: boolean }>;
  /** Takes rejected proposals off the branch, and records that. It overlaps no `measure` or `finish`. */
  takeBack?(): Promise<void>;
  /** Undefined if it was interrupted. With `confirm`, it reuses nothing. */
  measure(state: ApprovedState, occasion: Pick<Occasion, "confirm" | "final">): Promise<Measurement | undefined>;
  /** Readies a place for the sprint's agent, with what only the workspace can tell it. */
  begin(state: ApprovedState, sprint: OpenSprint): Promise<Begun>;
  /** As soon as an agent has ended, while other sprints may be landing: secures its work, so that a crash can't lose it. */
  collect?(sprint: string, run: AgentRun): Promise<void>;
  /** Guards and commits what the agent left, and keeps it or sets it aside by core's rule. */
  finish(sprint: string, run: AgentRun): Promise<Finished>;
  /**
   * Runs `setup` from nothing, or measures some criteria, once, on the last commit where they worked. Undefined if there is
   * no such commit, or it was interrupted. Without this method, the environment is never blamed.
   */
  retry?(state: ApprovedState, suspects: Failures): Promise<Retried | undefined>;
  /** The environment spoiled what `finish` measured. The sprint stays open, and `finish` must measure it anew. */
  hold?(sprint: string): void;
  /** The sprint's close is in the ledger, so its journal can go. */
  forget(sprint: string): Promise<void>;
  /** The error that is to end the run in place of this one, if the workspace knows what caused it. */
  explain?(error: unknown): unknown;
  /** Commits the ledger and gives up the lease. Unless `isClean`, the next run clears up as after a crash. */
  close(isClean: boolean): Promise<void>;
}

/** Makes the workspace of one run. */
export type WorkspaceFactory = (context: RunContext) => Workspace | Promise<Workspace>;
