import { enclosingSessions } from "@mission-ledger/hosts/environment";
import { findMission } from "@mission-ledger/project/home/find";
import { Home } from "@mission-ledger/project/home/home";
import { type CommandFolder, folderAt, type Reader } from "@mission-ledger/runner/open-folder";
import type { Call } from "./call.ts";
import { say } from "./output.ts";

/** Finds the mission that a call is about, before its command runs. */
export async function locate(call: Call): Promise<void> {
  const name = call.flag("mission") ? call.required("mission").trim() : undefined;
  if (!call.flag("store")) call.place = await findMission(call.cwd, name);
}

/** What `openFolder` gives, with the call's clock, and who is calling. */
export function folderOf({ now, cwd, place: { root, archive } }: Call): CommandFolder {
  const { MISSION_AGENT, MISSION_ID_SEED: idSeed } = process.env;
  const caller = { now, idSeed, isAgent: MISSION_AGENT !== undefined, via: enclosingSessions()[0] };
  return folderAt(new Home({ cwd: root, archive, ...caller }), cwd);
}

/** The mission in the database that `--store` names, or else in a folder or its archive. */
export async function readerFor(call: Call): Promise<Reader> {
  const folder = folderOf(call);
  return call.flag("store") ? (await import("./database.ts")).databaseReader(call, folder.home) : folder;
}

/** The same, or with no mission here the newest archive. */
export async function newestReaderFor(call: Call): Promise<Reader> {
  if (call.flag("store") || call.flag("mission")) return readerFor(call);
  const folder = await folderOf(call).orNewestArchive();
  const { archive } = folder.home;
  if (archive) say(`No mission is under way here, so this is of the newest finished one, ${archive}.`);
  return folder;
}
