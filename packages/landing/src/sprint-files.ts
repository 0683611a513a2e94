import { copyFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Finding } from "@mission-ledger/core/schema/finding";
import { logPath } from "@mission-ledger/measure/check-log";
import { ifExists } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";

const SPRINTS = "sprints";
const SPRINTS_KEPT = 40;

/** The name under `local/` of one of a sprint's files. */
export function sprintFile(sprint: string, name: "brief.md" | "output.log" | "commit.log" | "broken.log"): string {
  return join(SPRINTS, sprint, name);
}

/** Ids begin with their time, so they sort oldest first. */
export function forgetOldSprints(local: LocalFolder): void {
  const folders = ifExists(() => readdirSync(join(local.path, SPRINTS))) ?? [];
  for (const name of folders.sort().slice(0, -SPRINTS_KEPT))
    rmSync(join(local.path, SPRINTS, name), { recursive: true, force: true });
}

/** The next measurement overwrites the log that shows why a sprint's work was not kept. */
export function keepBrokenLog(local: LocalFolder, sprint: string, { criteria = [] }: Finding, logs: string): void {
  const [first] = criteria;
  if (first) ifExists(() => copyFileSync(logPath(logs, first), local.place(sprintFile(sprint, "broken.log"))));
}
