import type { ApprovedState } from "@mission-ledger/core/approval";
import type { MissionState } from "@mission-ledger/core/state";
import { signal } from "@mission-ledger/system/strays";
import { Journal } from "./journal.ts";
import { Repository } from "./repository.ts";

// What `tick` and `status` ask, from any process.

/** The branch that a run is on or left its work on, even if the person has gone to another. */
export async function missionBranch(repository: Repository): Promise<string> {
  const [left, current] = [new Journal(repository.root).branch, await repository.currentBranch()];
  // A branch that has been renamed or deleted leaves its work to the one that is checked out.
  return left !== undefined && left !== current && (await repository.commitAt(left)) ? left : current;
}

export async function isOffBranch(root: string): Promise<boolean> {
  const repository = new Repository(root);
  return (await missionBranch(repository)) !== (await repository.currentBranch());
}

export async function tipFingerprint(root: string, { approval }: ApprovedState): Promise<string | undefined> {
  const repository = new Repository(root);
  return repository.fingerprint(await missionBranch(repository), approval.mission);
}

/** The open sprints whose runner is alive. It ends their agents on time, and measuring has no deadline. */
export function attendedSprints(root: string, { sprints }: MissionState): string[] {
  if (sprints.length === 0) return [];
  return new Journal(root).entries().flatMap(({ sprint, pid }) => (pid > 0 && signal(pid, 0) ? [sprint] : []));
}
