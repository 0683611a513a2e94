import { isOfType } from "@mission-ledger/core/event";
import { MAX_NOTE_LENGTH } from "@mission-ledger/core/limits";
import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import type { Command, Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { cut } from "@mission-ledger/core/words";
import {
  type Agent,
  type FolderParts,
  type MissionFolder,
  partsOf,
  type SprintContext,
} from "@mission-ledger/engine/functions";
import { withLoop } from "@mission-ledger/engine/loop";
import type { RunUpdate } from "@mission-ledger/engine/workspace";
import { missionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { blocked, type Step } from "@mission-ledger/tick/step";
import { tick } from "@mission-ledger/tick/tick";
import { type Status, status } from "@mission-ledger/views/status";
import { withoutFileHint } from "@mission-ledger/views/step-text";
import { ApplicationFailure } from "@temporalio/common";
import type { MissionActivities, Progress } from "./protocol.ts";
import { ActivityTry, now, recordOnce } from "./retries.ts";

/** Each activity opens the ledger afresh, on whichever worker is free, and replays what follows the snapshot. */
const EVENTS_PER_SNAPSHOT = 25;
const FOLDER_RECHECK_MS = 30_000;
/** These pass by themselves: a try that was taken for lost keeps the folder until it hears of that, and a link comes back. */
const PASSING_BLOCKS = ["already-running", "remote-failed"];

/** Where each mission's ledger is, and the two things that only you can do. */
export interface MissionActivityOptions {
  /** Every worker must reach the same ledger by the same name. */
  store(mission: string): Store | Promise<Store>;
  /** As in `mission.run`, with the mission's name. If it throws, it is tried again. */
  measure(criteria: Criterion[], context: { mission: string; signal: AbortSignal }): Promise<Reading[]> | Reading[];
  /** As in `mission.run`, with the mission's name. It is called at most once for a sprint. */
  agent(brief: string, context: SprintContext & { mission: string }): ReturnType<Agent>;
}

/** The same for missions that have folders, which are measured, pinned, committed and rolled back as by `mission run`. */
export interface FolderActivityOptions extends Pick<MissionActivityOptions, "store"> {
  /** Every worker that takes the mission's activities must reach the same folder, or have a clone and a `remote`. */
  workspace(mission: string): MissionFolder | Promise<MissionFolder>;
  /** In place of the agents that the mission names. */
  agent?: MissionActivityOptions["agent"] | undefined;
}

type Options = MissionActivityOptions | FolderActivityOptions;

/** The activities of `missionWorkflow`, to give to a Temporal worker. One set serves any number of missions. */
export function missionActivities(options: FolderActivityOptions): MissionActivities;
/** The same, for a program that measures and works through functions of its own. */
export function missionActivities(options: MissionActivityOptions): MissionActivities;
export function missionActivities(options: Options): MissionActivities {
  return {
    advanceMission: (mission) => ActivityTry.run((current) => advance(options, mission, undefined, current)),
    assessMission: (mission) =>
      ActivityTry.run((current) => current.withLimitedTries(() => advance(options, mission, "ASSESS", current))),
    runMissionSprint: (mission) => ActivityTry.run((current) => advance(options, mission, "SPRINT", current)),
    recordMissionCommand: (mission, command, key) =>
      ActivityTry.run((current) => record(options, mission, command, key ?? current.owner)),
    peekAtMission: (mission) => peek(options, mission),
  };
}

async function peek(options: Options, mission: string): Promise<Status | null> {
  const state = await missionLedger(await storeOf(options, mission), EVENTS_PER_SNAPSHOT).state();
  if (state.sprints.length === 0 && state.stops.length === 0) return null;
  return status(state, tick(state, { now: now(), attended: state.sprints.map(({ id }) => id) }));
}

async function record(options: Options, mission: string, command: Command, key: string): Promise<Problem[]> {
  const store = await storeOf(options, mission);
  const ledger = missionLedger(store, EVENTS_PER_SNAPSHOT);
  if (!("workspace" in options) || (command.type !== "approve" && command.type !== "newBaseline"))
    return recordOnce(ledger, key, command);
  if (command.mission !== undefined)
    return [problem("invalid-command", `This mission is its folder's mission.yaml. Send ${command.type} without one.`)];
  const folder = (await options.workspace(mission)) as FolderParts;
  try {
    return await recordOnce(ledger, key, await folder.approval(store, command));
  } catch (error) {
    if (error instanceof RefusalError) return error.problems;
    throw error;
  }
}

/**
 * Takes `action` if it is the very next step, and then every step that needs only the rules. Parallel sprints share one
 * activity, which goes on until none of them is open.
 */
async function advance(
  options: Options,
  mission: string,
  action: "ASSESS" | "SPRINT" | undefined,
  retries: ActivityTry,
): Promise<Progress> {
  const { signal } = retries;
  const store = watched(await retries.askStore(() => storeOf(options, mission)), retries);
  const ledger = missionLedger(store, EVENTS_PER_SNAPSHOT);
  const tell = (update: RunUpdate): void => {
    for (const event of update.type === "appended" ? update.events : [])
      if (isOfType(event, "sprint.closed")) retries.forget(event.data.sprint);
  };
  let steps = 0;
  const goesOn = (step: Step): boolean =>
    step.action === "ASSESS" || step.action === "SPRINT"
      ? steps++ === 0 && step.action === action
      : step.action !== "WAIT" && ++steps > 0;
  const parts = await partsFor(options, mission, signal);
  const { state, step } = await withLoop({ store, ledger, now, signal, retries, tell, ...parts }, async (loop) => {
    if (action) await loop.prepare();
    return loop.follow(goesOn);
  }).catch(async (error: unknown) => {
    // Such as a dirty tree, or a failing `setup`. Trying again at once would not help.
    const [refusal] = error instanceof RefusalError && "workspace" in options ? error.problems : [];
    if (!refusal) throw error;
    return { state: await ledger.state(), step: blocked(refusal) };
  });
  signal.throwIfAborted();
  const shown = "workspace" in options ? step : withoutFileHint(step);
  return { status: status(state, shown), isStopped: state.stops.length > 0, waitMs: waitAfter(step) };
}

function watched(store: Store, current: ActivityTry): Store {
  return {
    read: (cursor, onLine) => current.askStore(() => store.read(cursor, onLine)),
    append: (request) => current.askStore(() => store.append(request)),
    snapshots: store.snapshots,
  };
}

function waitAfter(step: Step): number | null {
  if (step.action === "WAIT") return Date.parse(step.until) - Date.now();
  return step.action === "BLOCKED" && PASSING_BLOCKS.includes(step.cause) ? FOLDER_RECHECK_MS : null;
}

async function partsFor(options: Options, mission: string, signal: AbortSignal): Promise<ReturnType<typeof partsOf>> {
  const agent: Agent = (brief, context) => options.agent?.(brief, { ...context, mission });
  if ("workspace" in options)
    return partsOf({ workspace: await options.workspace(mission), agent: options.agent && agent });
  return partsOf({
    measure: (criteria) => withoutSecrets(() => options.measure(criteria, { mission, signal })),
    agent,
  });
}

/** A failed command's error quotes its arguments and output, and would carry them into the status, the history and the log. */
async function withoutSecrets<Value>(work: () => Promise<Value> | Value): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    const masked = cut(maskSecrets(message), MAX_NOTE_LENGTH);
    if (masked === message) throw error;
    const nonRetryable = error instanceof ApplicationFailure && error.nonRetryable === true;
    throw ApplicationFailure.create({ message: masked, nonRetryable });
  }
}

async function storeOf(options: Options, mission: string): Promise<Store> {
  try {
    return await options.store(mission);
  } catch (error) {
    // A name that the store refuses will be refused at every retry.
    throw error instanceof RefusalError
      ? ApplicationFailure.nonRetryable(error.message, error.problems[0]?.code)
      : error;
  }
}
