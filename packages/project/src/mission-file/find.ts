import { existsSync } from "node:fs";
import { join } from "node:path";
import type { MissionFileFinding } from "@mission-ledger/core/approval";
import { MAX_MISSION_FILE_BYTES } from "@mission-ledger/core/limits";
import { MISSION_FILE } from "@mission-ledger/git/own-files";
import { readText } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";

const CACHE = "mission-digest";

export function readMissionText(root: string): { text: string } | { error: string } | { missing: true } {
  const read = readText(join(root, MISSION_FILE), MAX_MISSION_FILE_BYTES);
  if (read) return "error" in read ? { error: `${MISSION_FILE} ${read.error}.` } : read;
  return existsSync(join(root, "mission.yml"))
    ? { error: `There is a mission.yml. Rename it to ${MISSION_FILE}.` }
    : { missing: true };
}

/** The mission file's digest or error. The parser is loaded only when the text is new. */
export async function findMissionFile(root: string, local: LocalFolder): Promise<MissionFileFinding> {
  const read = readMissionText(root);
  if (!("text" in read)) return read;
  const cached = local.cached<{ text: string; finding: MissionFileFinding }>(CACHE);
  if (cached?.text === read.text) return cached.finding;
  const parsed = (await import("./parse.ts")).parseMissionFile(read.text);
  const finding =
    "errors" in parsed ? { error: parsed.errors.join("\n"), code: parsed.code } : { digest: parsed.digest };
  local.cache(CACHE, { text: read.text, finding });
  return finding;
}
