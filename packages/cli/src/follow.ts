import { setTimeout as sleep } from "node:timers/promises";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { RefusalError } from "@mission-ledger/core/problem";
import { missionEngine } from "@mission-ledger/store/mission-engine";
import { type Replayed, replayFrom } from "@mission-ledger/store/replay";
import { POLL_MS } from "@mission-ledger/system/pause";
import { emptyHistory, type History, record } from "@mission-ledger/views/history/history";
import type { ReadSource } from "./read-source.ts";

/** Shows each event once, those already there first, until `show` gives false. */
export async function follow(
  { store }: ReadSource,
  show: (history: History, events: LedgerEvent[]) => boolean,
): Promise<void> {
  const engine = missionEngine();
  const shown = new Set<string>();
  let known: Replayed<History> | undefined;
  for (; ; await sleep(POLL_MS)) {
    const collect = (events: LedgerEvent[], event: LedgerEvent): void => void events.push(event);
    const added = known && (await replayFrom({ store, readLine: engine.readLine }, collect, { ...known, value: [] }));
    if (known && added) {
      for (const event of added.value) record(known.value, event);
      known = { ...added, value: known.value };
    } else {
      // At the start, or once a merge or a checkout has rewritten the file.
      const read = await engine.replay(store, { start: emptyHistory, add: record });
      if ("code" in read) throw new RefusalError(read);
      known = read;
    }
    const events = (added ? added.value : known.value.events).filter(({ hash }) => !shown.has(hash));
    for (const { hash } of events) shown.add(hash);
    if ((!added || events.length > 0) && !show(known.value, events)) return;
  }
}
