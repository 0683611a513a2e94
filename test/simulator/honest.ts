import { missionLedger } from "@mission-ledger/store/mission-ledger";
import { memoryStore } from "@mission-ledger/store/store";
import { Cast } from "./cast.ts";
import { Random } from "./random.ts";

/** As `merge=union` leaves them: our lines, then those that only they have. */
export function union(ours, theirs) {
  return [...new Set([...ours, ...theirs])];
}

/**
 * The lines of a ledger in which every event came through its gate. With more than one branch, they merge at random
 * points and all together at the end. The same arguments give the same lines.
 */
export async function honestLedger(seed, { steps = 80, branches = 1 } = {}) {
  const random = new Random(seed);
  const cast = new Cast(random, seed);
  const open = (lines) => ({ lines, ledger: missionLedger(memoryStore(lines)) });
  const act = async ({ lines, ledger }) => {
    const result = await cast.execute(ledger, cast.next(await ledger.state()).command);
    if (result.ok) lines.push(...result.events.map((event) => JSON.stringify(event)));
  };

  const trunk = open([]);
  const shared = 1 + random.below(Math.min(steps, 10));
  for (let step = 0; step < shared; step++) await act(trunk);
  const all = Array.from({ length: branches }, () => open([...trunk.lines]));
  for (let step = shared; step < steps; step++) {
    const [ours, theirs] = [random.below(branches), random.below(branches)];
    if (ours !== theirs && random.chance(0.15)) all[ours] = open(union(all[ours].lines, all[theirs].lines));
    await act(all[ours]);
  }
  return all.map(({ lines }) => lines).reduce(union);
}

/** Yields `{ seed, lines, events }` for the seeds from 1 to `count`. Two in three have several branches. */
export async function* honestLedgers(count, { steps } = {}) {
  for (let seed = 1; seed <= count; seed++) {
    const lines = await honestLedger(seed, { steps, branches: 1 + (seed % 3) });
    yield { seed, lines, events: lines.map((line) => JSON.parse(line)) };
  }
}
