import { join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import type { MissionState } from "@mission-ledger/core/state";
import { listed, shortId } from "@mission-ledger/core/words";
import { checkoutOf } from "@mission-ledger/system/git";
import type { Home } from "../home.ts";
import { checkPins, type Pinning, pinFiles } from "../pins.ts";
import { safeFolder } from "../run-lease.ts";
import { changedAt, lastHeartbeat, readJournal } from "./journal.ts";

/**
 * Pins the folder's files, apart from what an open sprint has written: those keep the pin that they had, or get none.
 * Only `baseline new`, which is there to accept a changed file, takes a change to one that is pinned already.
 */
export async function pinFolder(
  home: Home,
  mission: ApprovedMission,
  { baseline, sprints }: MissionState,
  acceptsChanges: boolean,
): Promise<{ pinning: Pinning & { unmatched: string[] }; changedPins: string[]; warnings?: string[] }> {
  const { root } = home;
  const pinning = await pinFiles(root, mission);
  const changed = baseline ? checkPins(root, baseline).changed : [];
  const safe = safeFolder(home, await checkoutOf(root));
  const journal = readJournal(safe);
  if (!baseline || !journal || !sprints.some(({ id }) => id === journal.sprint))
    return { pinning, changedPins: changed };

  const [sprint, until] = [`sprint ${shortId(journal.sprint)}`, lastHeartbeat(safe, journal)];
  const written = [...new Set([...Object.keys(pinning.pins), ...changed])].filter((path) => {
    // A file that is gone has no time.
    const time = changedAt(join(root, path)) ?? journal.startedAt;
    return time >= journal.startedAt && time <= until && pinning.pins[path] !== baseline.pins[path];
  });
  const accepted = written.filter((path) => acceptsChanges && Object.hasOwn(baseline.pins, path));
  const passedOver = written.filter((path) => !accepted.includes(path));
  for (const path of passedOver) {
    const pin = baseline.pins[path];
    if (pin === undefined) delete pinning.pins[path];
    else pinning.pins[path] = pin;
  }
  // With no pin, the guards would take such a file for one that the agent had added, and remove it.
  const stranded = checkPins(root, pinning).changed.filter((path) => acceptsChanges || !changed.includes(path));
  if (stranded.length > 0) {
    const message = `The open ${sprint} may be writing files that this would protect: ${listed(stranded)}. Stop the run, and try again once the sprint has closed.`;
    throw new RefusalError(problem("sprint-open", message, "mission stop"));
  }
  const warnings = [
    passedOver.length > 0 &&
      `Not pinned as they are now, since the open ${sprint} may be writing them: ${listed(passedOver)}.`,
    accepted.length > 0 &&
      `These changed during the open ${sprint}, so the change may be its agent's: ${listed(accepted)}.`,
  ];
  const changedPins = changed.filter((path) => !passedOver.includes(path));
  return { pinning, changedPins, warnings: warnings.filter((one) => one !== false) };
}
