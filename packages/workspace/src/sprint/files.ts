import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type AgentResult, readAgentResult } from "@mission-ledger/engine/agent-result";
import { ifExists, readText } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";

const SPRINTS = "sprints";
const SPRINTS_KEPT = 40;
const MAX_RESULT_BYTES = 1024 * 1024;

/** The name under `local/` of one of a sprint's files. */
export function sprintFile(sprint: string, name: "brief.md" | "output.log" | "commit.log" | "agent-versions"): string {
  return join(SPRINTS, sprint, name);
}

/** Ids begin with their time, so they sort oldest first. */
export function forgetOldSprints(local: LocalFolder): void {
  const folders = ifExists(() => readdirSync(join(local.path, SPRINTS))) ?? [];
  for (const name of folders.sort().slice(0, -SPRINTS_KEPT))
    rmSync(join(local.path, SPRINTS, name), { recursive: true, force: true });
}

/** What the agent wrote to `MISSION_RESULT`, and what was wrong with it. */
export function readResultFile(path: string): { result: AgentResult; complaint?: string } {
  const read = readText(path, MAX_RESULT_BYTES);
  if (!read || ("text" in read && read.text.trim() === "")) return { result: {} };
  if ("error" in read) return { result: {}, complaint: `MISSION_RESULT ${read.error}.` };
  try {
    const { result, unusable } = readAgentResult(JSON.parse(read.text));
    return unusable.length > 0
      ? { result, complaint: `MISSION_RESULT had no usable ${unusable.join(" or ")}.` }
      : { result };
  } catch {
    return { result: {}, complaint: "MISSION_RESULT is not JSON." };
  }
}
