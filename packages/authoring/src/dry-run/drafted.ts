import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Repository } from "@mission-ledger/git/repository";
import { gitDirOf } from "@mission-ledger/system/git";

// A planner's commands and tests are an agent's code, though no ledger knows of them yet. The mark is in git's own
// folder, since the tests stay when the mission file is deleted or the checkout is cleaned.

function markOf(root: string): string {
  return join(gitDirOf(new Repository(root).top), "mission-drafted");
}

export function markAsDrafted(root: string): void {
  writeFileSync(markOf(root), "An agent drafted checks here, so a dry run tries none outside the sandbox.\n");
}

export function wasDrafted(root: string): boolean {
  return existsSync(markOf(root));
}
