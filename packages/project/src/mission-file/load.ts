import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { ReadMission } from "@mission-ledger/core/read-mission";
import { MISSION_FILE } from "@mission-ledger/git/own-files";
import { readMissionText } from "./find.ts";
import { parseMissionFile } from "./parse.ts";

/** The mission as its file now stands, approved or not. Throws a `RefusalError` if there is none, or it is invalid. */
export function loadMissionFile(root: string): ReadMission {
  const read = readMissionText(root);
  if ("missing" in read)
    throw new RefusalError(problem("no-mission", `There is no ${MISSION_FILE} here.`, "mission init"));
  const parsed = "error" in read ? { errors: [read.error], code: undefined } : parseMissionFile(read.text);
  if ("errors" in parsed)
    throw new RefusalError(...parsed.errors.map((error) => problem(parsed.code ?? "mission-invalid", error)));
  return parsed;
}
