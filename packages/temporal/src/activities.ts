import { RefusalError } from "@mission-ledger/core/problem";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { withoutFileHint } from "@mission-ledger/engine/file-hint";
import { type Agent, type MissionFolder, partsOf, type SprintContext } from "@mission-ledger/engine/functions";
import { withLoop } from "@mission-ledger/engine/loop";
import { missionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { blocked, type Step } from "@mission-ledger/tick/step";
import { status } from "@mission-ledger/views/status";
import { ApplicationFailure } from "@temporalio/common";
import { now, withHeartbeat } from "./attempt.ts";
import type { MissionActivities, Progress } from "./protocol.ts";
import { recordOnce } from "./record-once.ts";

/** Each activity opens the ledger afresh, on whichever worker is free, and replays what follows the snapshot. */
const EVENTS_PER_SNAPSHOT = 25;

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
  /** Every worker that takes the mission's activities must reach the same folder. */
  workspace(mission: string): MissionFolder | Promise<MissionFolder>;
  /** In place of the agents that the mission names. */
  agent?: MissionActivityOptions["agent"] | undefined;
}

type Options = MissionActivityOptions | FolderActivityOptions;

/** The activities of `missionWorkflow`, to give to a Temporal worker. One set serves any number of missions. */
export function missionActivities(options: FolderActivityOptions): MissionActivities;
export function missionActivities(options: MissionActivityOptions): MissionActivities;
export function missionActivities(options: Options): MissionActivities {
  return {
    advanceMission: (mission) => advance(options, mission, undefined),
    assessMission: (mission) => advance(options, mission, "ASSESS"),
    runMissionSprint: (mission) => advance(options, mission, "SPRINT"),
    recordMissionCommand: (mission, command) =>
      withHeartbeat(async ({ owner }) =>
        recordOnce(missionLedger(await storeOf(options, mission), EVENTS_PER_SNAPSHOT), owner, command),
      ),
  };
}

/**
 * Takes `action` if it is the very next step, and then every step that needs only the rules. Parallel sprints share one
 * activity, which goes on until none of them is open.
 */
function advance(options: Options, mission: string, action: "ASSESS" | "SPRINT" | undefined): Promise<Progress> {
  return withHeartbeat(async (retries) => {
    const { signal } = retries;
    const store = await storeOf(options, mission);
    const ledger = missionLedger(store, EVENTS_PER_SNAPSHOT);
    let steps = 0;
    const goesOn = (step: Step): boolean =>
      step.action === "ASSESS" || step.action === "SPRINT"
        ? steps++ === 0 && step.action === action
        : step.action !== "WAIT" && ++steps > 0;
    const parts = await partsFor(options, mission, signal);
    const { state, step } = await withLoop({ store, ledger, now, signal, retries, ...parts }, async (loop) => {
      if (action) await loop.prepare();
      return loop.follow(goesOn);
    }).catch(async (error: unknown) => {
      // Such as a dirty tree, or a failing `setup`. Trying again at once would not help.
      const [refusal] = error instanceof RefusalError && "workspace" in options ? error.problems : [];
      if (!refusal) throw error;
      return { state: await ledger.state(), step: blocked(refusal) };
    });
    signal.throwIfAborted();
    const waitMs = step.action === "WAIT" ? Date.parse(step.until) - Date.now() : null;
    const shown = "workspace" in options ? step : withoutFileHint(step);
    return { status: status(state, shown), isStopped: state.stops.length > 0, waitMs };
  });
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

/** A failed command's error quotes its arguments, and would carry them into the status, the history and the log. */
async function withoutSecrets<Value>(work: () => Promise<Value> | Value): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    const masked = maskSecrets(message);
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
