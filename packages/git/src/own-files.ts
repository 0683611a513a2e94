import { posix } from "node:path";
import { folderWith } from "@mission-ledger/system/files";

// The paths that belong to a mission, and not to the project that it works on.

export const MISSION_FILE = "mission.yaml";
export const RECORDS = ".mission";
export const LEDGER_FILE = "ledger.jsonl";
export const LEDGER_PATH = `${RECORDS}/${LEDGER_FILE}`;
export const ATTRIBUTES = `${RECORDS}/.gitattributes`;
export const ARCHIVE = `${RECORDS}/archive`;
export const LOCAL = `${RECORDS}/local`;

export function missionRoot(start: string): string | undefined {
  return folderWith(start, MISSION_FILE, LEDGER_PATH);
}

/** Whether a path is any mission's `.mission`, or in one. That is never measured, nor committed with the code. */
export function isMissionRecord(path: string): boolean {
  return path.includes(RECORDS) && path.split("/").includes(RECORDS);
}

/** The same, or the file of the mission whose folder is `prefix`: empty, or ending in a slash. */
export function isOwnFile(path: string, prefix: string): boolean {
  return path === prefix + MISSION_FILE || isMissionRecord(path);
}

/** A path from the repository's top, as the mission in `prefix` names it. */
export function fromMissionFolder(prefix: string, path: string): string {
  return posix.relative(`/${prefix}`, `/${path}`);
}
