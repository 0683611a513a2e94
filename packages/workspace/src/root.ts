import { folderWith } from "@mission-ledger/system/files";

export const MISSION_FILE = "mission.yaml";
export const LEDGER_PATH = ".mission/ledger.jsonl";

export function missionRoot(start: string): string | undefined {
  return folderWith(start, MISSION_FILE, LEDGER_PATH);
}
