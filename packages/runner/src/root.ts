import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

export const MISSION_FILE = "mission.yaml";
export const LEDGER_PATH = ".mission/ledger.jsonl";

/** The nearest folder, from `start` upward, that has one of these in it. */
export function folderWith(start: string, ...names: string[]): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (names.some((name) => existsSync(join(folder, name)))) return folder;
    if (dirname(folder) === folder) return undefined;
  }
}

export function missionRoot(start: string): string | undefined {
  return folderWith(start, MISSION_FILE, LEDGER_PATH);
}
