import { folderWith } from "@mission-ledger/system/files";

export const MISSION_FILE = "mission.yaml";
export const LEDGER_FILE = "ledger.jsonl";
export const LEDGER_PATH = `.mission/${LEDGER_FILE}`;
export const ARCHIVE = ".mission/archive";

export function missionRoot(start: string): string | undefined {
  return folderWith(start, MISSION_FILE, LEDGER_PATH);
}
