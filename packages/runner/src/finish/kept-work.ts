import { missionGaps } from "@mission-ledger/core/gaps";
import type { MissionState } from "@mission-ledger/core/state";
import type { Repository } from "@mission-ledger/git/repository";
import { Journal, nameOfGap } from "@mission-ledger/landing/journal";

/** The newest try at a gap that the mission left unmet. */
export interface KeptWork {
  gap: string;
  sprint: string;
  commit: string;
  ref: string;
}

/** Gives each a ref outside the mission's own, which archiving deletes. */
export async function holdKeptWork(repository: Repository, state: MissionState, name: string): Promise<KeptWork[]> {
  const journal = new Journal(repository);
  const held: KeptWork[] = [];
  for (const { id: gap } of missionGaps(state, state.report?.results ?? [])) {
    const kept = journal.kept(gap);
    if (!kept || !(await repository.commitAt(kept.commit))) continue;
    const ref = `refs/mission-kept/${nameOfGap(name)}/${nameOfGap(gap)}`;
    await repository.git(["update-ref", ref, kept.commit]);
    held.push({ gap, sprint: kept.sprint, commit: kept.commit, ref });
  }
  return held;
}
