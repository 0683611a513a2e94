import type { ApprovedState } from "@mission-ledger/core/approval";
import { committedFiles } from "@mission-ledger/git/committed-files";
import { Repository } from "@mission-ledger/git/repository";
import { Journal } from "@mission-ledger/landing/journal";
import type { Home } from "@mission-ledger/project/home/home";
import { runStatus } from "./presence.ts";

// What `tick` and `status` ask of the repository, from any process. It is loaded only when a step depends on it.

export async function filesOfTip(root: string, { approval }: ApprovedState): Promise<string | undefined> {
  const repository = new Repository(root);
  return committedFiles(repository, await repository.missionBranch(), approval.mission);
}

/**
 * A live run sees to those that are `attended`: it ends their agents on time, and measuring has no deadline. Of the
 * rest, the `unmeasured` are those whose agent has finished.
 */
export function openSprints(home: Home): { attended: string[]; unmeasured: string[] } {
  const entries = new Journal(new Repository(home.root)).entries();
  const isAlive = runStatus(home).state === "alive";
  const attended = entries.filter(({ isLeft }) => isAlive && !isLeft);
  const unmeasured = entries.filter((entry) => entry.run && !entry.run.interrupted && !attended.includes(entry));
  return { attended: attended.map(({ sprint }) => sprint), unmeasured: unmeasured.map(({ sprint }) => sprint) };
}
