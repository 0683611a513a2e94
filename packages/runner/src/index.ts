import { resolve } from "node:path";
import { commandAgents } from "@mission-ledger/agents/command-agents";
import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Command } from "@mission-ledger/core/schema/commands";
import type { FolderParts, MissionFolder } from "@mission-ledger/engine/functions";
import { type ApproveOptions, readApproval } from "@mission-ledger/project/approve/approve";
import { findMission } from "@mission-ledger/project/home/find";
import { Home } from "@mission-ledger/project/home/home";
import type { Store } from "@mission-ledger/store/store";
import { checkedLines, transfer } from "@mission-ledger/store/transfer";
import type { Step } from "@mission-ledger/tick/step";
import type { Folder } from "./folder.ts";
import { openWorkspace } from "./night/open.ts";
import { folderAt } from "./open-folder.ts";
import type { RunFolderOptions } from "./run-folder.ts";

export type { Approved, ApproveOptions } from "@mission-ledger/project/approve/approve";
export type { FinishedMission, FinishOptions } from "./finish/finish.ts";
export type { KeptWork } from "./finish/kept-work.ts";
export type { Reopened } from "./finish/reopen.ts";
export type { Folder, Steer } from "./folder.ts";
export type { RunFolderOptions } from "./run-folder.ts";

/** Which mission: a folder with a `mission.yaml`, and where its ledger is. */
export interface MissionLocation {
  directory: string;
  /** Defaults to the folder's own `.mission/ledger.jsonl`. An empty store starts as a copy of that, if there is one. */
  store?: Store | undefined;
  /** The name of a git remote that is to hold the mission's branch and kept work. Without it, nothing is ever pushed. */
  remote?: string | undefined;
}

/** The options of `runMission`. */
export interface RunMissionOptions extends MissionLocation, RunFolderOptions {}

/** Opens the mission that the CLI would find from `directory`, or the one that `mission list` calls `name`. */
export async function openFolder(options: MissionLocation & { name?: string | undefined }): Promise<Folder> {
  return folderAt(await homeAt(options, options.name), resolve(options.directory));
}

/** Short for `openFolder`, and then `run`. */
export async function runMission(options: RunMissionOptions): Promise<Step> {
  return folderAt(await homeAt(options), resolve(options.directory)).run(options);
}

/** Short for `openFolder`, and then `approve`. It resolves to the events that were appended. */
export async function approveMission(options: MissionLocation & ApproveOptions): Promise<LedgerEvent[]> {
  return (await folderAt(await homeAt(options), resolve(options.directory)).approve(options)).events;
}

/** A folder's workspace and the agents that its mission names, to hand to `mission.run` or `missionActivities`. */
export function missionFolder(directory: string, options?: Pick<MissionLocation, "remote">): MissionFolder;
/** The same, with the folder among the options. */
export function missionFolder(options: Omit<MissionLocation, "store">): MissionFolder;
export function missionFolder(
  place: string | Omit<MissionLocation, "store">,
  options?: Pick<MissionLocation, "remote">,
): MissionFolder {
  const { directory, remote } = typeof place === "string" ? { ...options, directory: place } : place;
  const cwd = resolve(directory);
  const parts: FolderParts = {
    directory: cwd,
    agents: commandAgents(),
    workspace: (context) =>
      openWorkspace(new Home({ cwd, now: context.now, isAgent: false, elsewhere: context, remote }), context),
    async approval(store, request): Promise<Command> {
      return (await readApproval(await homeAt({ directory: cwd, store, remote }), request)).command;
    },
  };
  return parts;
}

async function homeAt({ directory, store, remote }: MissionLocation, name?: string): Promise<Home> {
  const now = (): string => new Date().toISOString();
  const isAgent = process.env.MISSION_AGENT !== undefined;
  const { root, archive } = await findMission(resolve(directory), name);
  // An archive has a ledger of its own.
  const elsewhere = store && archive === undefined ? { store } : undefined;
  const home = new Home({ cwd: root, archive, now, isAgent, elsewhere, remote });
  const read = elsewhere && !home.hasOwnLedger ? await home.ledger.read() : undefined;
  if (read && "value" in read && read.value.seq === 0)
    await transfer((await checkedLines(home.file, "the folder's ledger")).lines, home.store, "the store");
  return home;
}
