import type { MissionState } from "@mission-ledger/core/state";
import type { NextStep } from "@mission-ledger/engine/workspace";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import type { Local } from "@mission-ledger/views/status";
import type { Home } from "@mission-ledger/workspace/home";
import { nextStep } from "@mission-ledger/workspace/next-step";
import { lookAtRun } from "@mission-ledger/workspace/presence";
import type { Call } from "./call.ts";
import { homeOf } from "./home.ts";

/** The mission that a read command is about. There is nothing to close. */
export interface ReadSource {
  ledger: MissionLedger;
  /** The raw lines. */
  store: Store;
  /** Absent with `--store`, where there is no mission file, git history or check output. */
  home: Home | undefined;
  /** The state and the next step. It counts no hand-out. A state `folded` from every line outranks a snapshot. */
  standing(folded?: MissionState): Promise<NextStep>;
}

export function namesStore(call: Call): boolean {
  return call.flag("store") || call.flag("mission");
}

/** What only the checkout knows of the mission. */
export async function readLocal({ home }: ReadSource, { sprints }: Pick<MissionState, "sprints">): Promise<Local> {
  return home ? { ...lookAtRun(home, sprints), missionFile: await home.missionFile() } : {};
}

/** The mission that `--store URL --mission NAME` names, or else the home's. */
export async function readSource(call: Call): Promise<ReadSource> {
  if (namesStore(call)) return (await import("./database.ts")).databaseSource(call);
  const home = homeOf(call);
  const { ledger, files: store } = home;
  return { ledger, store, home, standing: (folded) => nextStep(home, { peek: true, folded }) };
}
