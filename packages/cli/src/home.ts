import { problem, RefusalError } from "@mission-ledger/core/problem";
import { enclosingSessions } from "@mission-ledger/hosts/environment";
import { findMission, type MissionPlace } from "@mission-ledger/project/home/find";
import { Home } from "@mission-ledger/project/home/home";
import type { Call } from "./call.ts";

/** Finds the mission that a call is about, before its command runs. */
export async function locate(call: Call): Promise<void> {
  const name = call.flag("mission") ? call.required("mission").trim() : undefined;
  if (!call.flag("store")) call.place = await findMission(call.cwd, name);
}

/** The mission that a command changes. An archive is only read. */
export function homeOf(call: Call): Home {
  const { archive } = call.place;
  if (archive === undefined) return homeAt(call, call.place);
  throw new RefusalError(
    problem("archived", `The mission ${archive} is finished, so it can only be read.`, "mission list"),
  );
}

export function homeAt({ now }: Call, { root, archive }: MissionPlace): Home {
  return new Home({
    cwd: root,
    archive,
    now,
    isAgent: process.env.MISSION_AGENT !== undefined,
    idSeed: process.env.MISSION_ID_SEED,
    via: enclosingSessions()[0],
  });
}
