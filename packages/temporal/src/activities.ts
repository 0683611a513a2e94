import { RefusalError } from "@mission-ledger/core/problem";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { Agent, SprintContext } from "@mission-ledger/engine/take-step";
import { missionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { ApplicationFailure } from "@temporalio/common";
import { advance } from "./advance.ts";
import { Attempt } from "./attempt.ts";
import type { MissionActivities, Progress } from "./protocol.ts";
import { recordOnce } from "./record-once.ts";
import { closeLeftSprint, sprintDriver } from "./sprint.ts";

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

/** The activities of `missionWorkflow`, to give to a Temporal worker. One set serves any number of missions. */
export function missionActivities(options: MissionActivityOptions): MissionActivities {
  const attempt = <Value>(mission: string, work: (attempt: Attempt) => Promise<Value>): Promise<Value> =>
    Attempt.run(async () => missionLedger(await storeOf(options, mission), EVENTS_PER_SNAPSHOT), work);

  const take = (mission: string, action?: "ASSESS" | "SPRINT"): Promise<Progress> =>
    attempt(mission, async (current) => {
      if (action === "SPRINT") await closeLeftSprint(current);
      const { signal } = current;
      return advance(current, sprintDriver(current), action, {
        measure: (criteria) => withoutSecrets(() => options.measure(criteria, { mission, signal })),
        agent: (brief, context) => options.agent(brief, { ...context, mission }),
        signal,
      });
    });

  return {
    advanceMission: (mission) => take(mission),
    assessMission: (mission) => take(mission, "ASSESS"),
    runMissionSprint: (mission) => take(mission, "SPRINT"),
    recordMissionCommand: (mission, command) => attempt(mission, (current) => recordOnce(current, command)),
  };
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

async function storeOf(options: MissionActivityOptions, mission: string): Promise<Store> {
  try {
    return await options.store(mission);
  } catch (error) {
    // A name that the store refuses will be refused at every retry.
    throw error instanceof RefusalError
      ? ApplicationFailure.nonRetryable(error.message, error.problems[0]?.code)
      : error;
  }
}
