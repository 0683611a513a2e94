import type { ApprovedState } from "@mission-ledger/core/approval";
import { committedFiles } from "@mission-ledger/git/committed-files";
import { Repository } from "@mission-ledger/git/repository";

// What `tick` and `status` ask of the repository, from any process. It is loaded only when a step depends on it.

export async function filesOfTip(root: string, { approval }: ApprovedState): Promise<string | undefined> {
  const repository = new Repository(root);
  return committedFiles(repository, await repository.missionBranch(), approval.mission);
}
