import { readSettings } from "@mission-ledger/git/checkouts/git-folder";
import { commitOwn, obstacleAt } from "@mission-ledger/git/land";
import { ATTRIBUTES, LEDGER_PATH } from "@mission-ledger/git/own-files";
import { Repository } from "@mission-ledger/git/repository";
import type { Home } from "@mission-ledger/project/home/home";
import { lostEventsProblem } from "@mission-ledger/project/repair/lost-events";

/** Commits an intact ledger that no run has in hand, if the person's checkout is free. Gives why not, if git refuses. */
export async function commitLedger(home: Home): Promise<string | undefined> {
  const read = await home.ledger.read();
  const mission = "value" in read ? read.value.approval?.mission : undefined;
  if (home.isAgent || !home.hasOwnLedger || !(await home.usesCheckouts(mission))) return undefined;
  const repository = new Repository(home.root);
  const branch = await repository.currentBranch();
  const isInHand = repository.runBranch !== undefined || home.file !== home.files.atHome;
  if (isInHand || (await obstacleAt(repository, branch)) || (await lostEventsProblem(home))) return undefined;
  const target = { repository, branch, settings: await readSettings(repository) };
  return commitOwn(target, [LEDGER_PATH, ATTRIBUTES], "mission: record the ledger, up to the end of a loop");
}
