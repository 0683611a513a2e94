import type { MissionState } from "@mission-ledger/core/state";
import type { NextStep } from "@mission-ledger/engine/workspace";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import type { Local } from "@mission-ledger/views/status";
import type { Home } from "@mission-ledger/workspace/home";
import { listMissions, ownRoot } from "@mission-ledger/workspace/missions/find";
import { nextStep } from "@mission-ledger/workspace/next-step";
import { lookAtRun } from "@mission-ledger/workspace/presence";
import type { Call } from "./call.ts";
import { homeAt } from "./home.ts";
import { say } from "./output.ts";

/** The mission that a read command is about. There is nothing to close. */
export interface ReadSource {
  ledger: MissionLedger;
  /** The raw lines. */
  store: Store;
  /** Absent with `--store`, where there is no mission file, git history or check output. */
  home: Home | undefined;
  /** The state and the next step. It counts no hand-out. A state `folded` from every line outranks a snapshot. */
  next(folded?: MissionState): Promise<NextStep>;
}

/** The mission in the database that `--store` names, or else in a folder or its archive. */
export async function readSource(call: Call): Promise<ReadSource> {
  if (call.flag("store")) return (await import("./database.ts")).databaseSource(call);
  return sourceOf(homeAt(call, call.place));
}

/** What only the checkout knows of the mission. */
export async function readLocal({ home }: ReadSource, { sprints }: Pick<MissionState, "sprints">): Promise<Local> {
  return home ? { ...lookAtRun(home, sprints), missionFile: await home.missionFile(), archive: home.archive } : {};
}

/** The same, or with no mission here the newest archive, which is what a pull request holds after `finish`. */
export async function readNewestSource(call: Call): Promise<ReadSource> {
  if (call.flag("store") || call.flag("mission") || ownRoot(call.place.root) !== undefined) return readSource(call);
  const archives = await listMissions(call.cwd);
  const dated = archives.map(async (place) => {
    const read = await homeAt(call, place).ledger.read();
    // A damaged one must not be passed over.
    return { place, ts: "code" in read ? "~" : ((read.value.report ?? read.value.approval)?.ts ?? "") };
  });
  const { place } = (await Promise.all(dated)).sort((one, other) => (one.ts < other.ts ? 1 : -1))[0] ?? {};
  if (place) say(`No mission is under way here, so this is of the newest finished one, ${place.name}.`);
  return sourceOf(homeAt(call, place ?? call.place));
}

export function sourceOf(home: Home): ReadSource {
  const { ledger, files: store } = home;
  return { ledger, store, home, next: (folded) => nextStep(home, { peek: true, folded }) };
}
