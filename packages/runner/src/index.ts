import { resolve } from "node:path";
import { commandAgents } from "@mission-ledger/agents/command-agents";
import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Command } from "@mission-ledger/core/schema/commands";
import {
  type Agent,
  type FolderParts,
  functionAgent,
  type MissionFolder,
  type SprintContext,
} from "@mission-ledger/engine/functions";
import type { RunUpdate } from "@mission-ledger/engine/workspace";
import { approveFile, readApproval } from "@mission-ledger/project/approve/approve";
import { Home } from "@mission-ledger/project/home/home";
import type { Store } from "@mission-ledger/store/store";
import { checkedLines, transfer } from "@mission-ledger/store/transfer";
import type { Step } from "@mission-ledger/tick/step";
import { openWorkspace } from "./night/open.ts";
import { run } from "./night/run.ts";

/** Which mission: a folder with a `mission.yaml`, and where its ledger is. */
export interface MissionLocation {
  directory: string;
  /** Defaults to the folder's own `.mission/ledger.jsonl`. An empty store starts as a copy of that, if there is one. */
  store?: Store | undefined;
}

/** What `mission run` has, for a program. */
export interface RunMissionOptions extends MissionLocation {
  /** In place of the agents that the mission names. It must work in `context.directory`. */
  agent?: ((brief: string, context: SprintContext & { directory: string }) => ReturnType<Agent>) | undefined;
  signal?: AbortSignal | undefined;
  /** Called with each step before it is taken, and with the last. */
  onStep?: ((step: Step) => unknown) | undefined;
}

/**
 * Runs a folder's mission as `mission run` does, with its pins, commits and rollback, and resolves to the step at which
 * it ended. Rejects with a `RefusalError` where `mission run` refuses to start.
 */
export async function runMission(options: RunMissionOptions): Promise<Step> {
  const { agent, onStep, signal = new AbortController().signal } = options;
  const tell = (update: RunUpdate): unknown => update.type === "step" && onStep?.(update.step);
  const agents = agent ? functionAgent(agent as Agent, commandAgents()) : commandAgents();
  const { step } = await run(await homeAt(options), { signal, tell }, agents);
  await onStep?.(step);
  return structuredClone(step);
}

/** Approves the folder's `mission.yaml` and pins its protected files, as `mission approve` does. Rejects with a `RefusalError`. */
export async function approveMission(
  options: MissionLocation & { by: string; reason?: string | undefined; resetBudget?: boolean | undefined },
): Promise<LedgerEvent[]> {
  const { by, reason, resetBudget } = options;
  return (await approveFile(await homeAt(options), { type: "approve", by, reason, resetBudget }))
    .events as LedgerEvent[];
}

/** A folder's workspace and the agents that its mission names, to hand to `mission.run` or `missionActivities`. */
export function missionFolder(directory: string): MissionFolder {
  const cwd = resolve(directory);
  const parts: FolderParts = {
    directory: cwd,
    agents: commandAgents(),
    workspace: (context) =>
      openWorkspace(new Home({ cwd, now: context.now, isAgent: false, elsewhere: context }), context),
    async approval(store, request): Promise<Command> {
      return (await readApproval(await homeAt({ directory: cwd, store }), request)).command;
    },
  };
  return parts;
}

async function homeAt({ directory, store }: MissionLocation): Promise<Home> {
  const now = (): string => new Date().toISOString();
  const isAgent = process.env.MISSION_AGENT !== undefined;
  const home = new Home({ cwd: resolve(directory), now, isAgent, elsewhere: store && { store } });
  const read = home.hasOwnLedger ? undefined : await home.ledger.read();
  if (read && "value" in read && read.value.seq === 0)
    await transfer((await checkedLines(home.file, "the folder's ledger")).lines, home.store, "the store");
  return home;
}
