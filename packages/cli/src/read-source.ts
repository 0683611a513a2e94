import { initialState, type MissionState } from "@mission-ledger/core/state";
import type { NextStep } from "@mission-ledger/engine/workspace";
import { listMissions, ownRoot } from "@mission-ledger/project/home/find";
import type { Home } from "@mission-ledger/project/home/home";
import { lookAtRun } from "@mission-ledger/runner/night/presence";
import { nextStep } from "@mission-ledger/runner/step/next-step";
import { type MissionLedger, missionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import { tick } from "@mission-ledger/tick/tick";
import type { Local } from "@mission-ledger/views/status";
import { withoutFileHint } from "@mission-ledger/views/step-text";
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
  if (call.flag("store")) return databaseSource(call);
  return sourceOf(homeAt(call, call.place));
}

async function databaseSource(call: Call): Promise<ReadSource> {
  const { databaseStore, noSuchMission } = await import("./database.ts");
  const store = await databaseStore(call);
  // A reader saves no snapshot: it may have no right to, and one from another release is of no use to the workers.
  const ledger = missionLedger(store, Number.POSITIVE_INFINITY);
  const read = await ledger.read();
  if (!("code" in read) && read.tip.events === 0) throw noSuchMission(call);
  const next: ReadSource["next"] = async (folded) => {
    const [newest, now] = [folded ? { value: folded } : await ledger.read(), call.now()];
    const [state, observed] = "code" in newest ? [initialState(), { now, damage: newest }] : [newest.value, { now }];
    return { state, step: withoutFileHint(tick(state, observed)) };
  };
  return { ledger, store, home: undefined, next };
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
