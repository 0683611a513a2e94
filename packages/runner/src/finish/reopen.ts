import { problem, RefusalError } from "@mission-ledger/core/problem";
import { pinsChangedAt } from "@mission-ledger/project/approve/changed-pins";
import { requireSettled, unarchive } from "@mission-ledger/project/finish/archive";
import { findMission, ownRoot } from "@mission-ledger/project/home/find";
import type { Home } from "@mission-ledger/project/home/home";
import { newestArchive } from "@mission-ledger/project/home/newest";

/** A mission that is out of the archive again, as `mission reopen --json` gives it. */
export interface Reopened {
  name: string;
  /** The folder of its `mission.yaml`. */
  directory: string;
  /** The protected files that have changed since it was finished, as by a merge. A new baseline accepts them. */
  changedPins: string[];
}

/** Takes the mission of that name out of the archive, or else `near` if it is finished, or else the newest. */
export async function reopen(near: Home, cwd: string, name: string | undefined): Promise<Reopened> {
  await near.requirePerson().catchUp();
  const named = name === undefined ? undefined : near.at(await findMission(cwd, name));
  const finished = named ?? (near.archive === undefined ? await newestArchive(near.at({ root: cwd })) : near);
  if (finished?.archive === undefined) {
    const message = named ? `${name} is not finished.` : "There is no finished mission here.";
    throw new RefusalError(problem("no-mission", message, "mission list"));
  }
  const { root, archive } = finished;
  if (ownRoot(root) === root) {
    const message = `Another mission is under way in ${root}, and a folder holds one at a time. Finish it first.`;
    throw new RefusalError(problem("mission-exists", message, "mission finish"));
  }
  // A damaged ledger is refused before anything is moved.
  await finished.ledger.state();
  const home = finished.at({ root });
  await requireSettled(home);
  await unarchive(home, archive);
  if (root === near.root) await near.catchUp();
  return { name: archive, directory: root, changedPins: await pinsChangedAt(home) };
}
