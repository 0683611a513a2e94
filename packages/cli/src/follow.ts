import { setTimeout as sleep } from "node:timers/promises";
import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Replayed } from "@mission-ledger/store/format";
import { missionFormat } from "@mission-ledger/store/mission-format";
import { POLL_MS } from "@mission-ledger/system/pause";
import { emptyHistory, type History, record } from "@mission-ledger/views/history/history";
import type { ReadSource } from "./read-source.ts";

/** Shows each event once, those already there first, until `show` gives false. */
export async function follow(
  { store }: ReadSource,
  show: (history: History, events: LedgerEvent[]) => boolean,
): Promise<void> {
  const shown = new Set<string>();
  let known: Replayed<History> | undefined;
  for (; ; await sleep(POLL_MS)) {
    const added: Replayed<LedgerEvent[]> | undefined = known && (await missionFormat.eventsAfter(store, known));
    if (known && added) {
      for (const event of added.value) record(known.value, event);
      known = { ...added, value: known.value };
    } else {
      // At the start, or once a merge or a checkout has rewritten the file.
      known = await missionFormat.replay(store, { start: emptyHistory, add: record });
    }
    const events = (added ? added.value : known.value.events).filter(({ hash }) => !shown.has(hash));
    for (const { hash } of events) shown.add(hash);
    if ((!added || events.length > 0) && !show(known.value, events)) return;
  }
}
