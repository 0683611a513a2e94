// What a worker leaves on the remote, so that another can go on if it is lost. Each gap has one record there: the newest
// sprint on it, as the journal has that, and the try that is kept. It is written when the agent's work has been
// collected, with the push that lands it, and when it is set aside.

import type { Problem } from "@mission-ledger/core/problem";
import type { OpenSprint } from "@mission-ledger/core/state";
import type { Remote, RemoteRecord } from "@mission-ledger/git/remote";
import { maskFields } from "@mission-ledger/system/secrets";
import { type Candidate, type Entry, type Journal, type Kept, nameOfGap } from "./journal.ts";

interface Shared {
  entry: Entry;
  kept: Kept | undefined;
}

export class SharedWork {
  readonly remote: Remote;
  readonly #journal: Journal;

  constructor(remote: Remote, journal: Journal) {
    this.remote = remote;
    this.#journal = journal;
  }

  /** Gives why not, if the remote won't take it. */
  async share(sprint: string): Promise<Problem | undefined> {
    const entry = this.#journal.entries().find((one) => one.sprint === sprint);
    const hasWork = entry?.work?.candidate !== undefined || entry?.work?.isEmpty;
    return entry && hasWork ? this.remote.write(recordOf(entry, this.#journal.kept(entry.gap))) : undefined;
  }

  land(entry: Entry, { base, commit }: Candidate): Promise<Problem | undefined> {
    return this.remote.land(base, commit, recordOf(entry, undefined));
  }

  /** Lets the next sprint on a gap start from a try that another worker kept. */
  async takeKept(gap: string | null): Promise<void> {
    const shared = await this.remote.read<Shared>(nameOfGap(gap));
    // Ids sort by time.
    if (!shared || shared.entry.sprint <= (this.#journal.kept(gap)?.sprint ?? "")) return;
    await this.remote.fetchLargeFiles(shared.kept?.commit);
    this.#journal.keep(gap, shared.kept);
  }

  /** The journal's entry of another worker's sprint, if its agent had finished. */
  async entryOf({ id, gap }: OpenSprint): Promise<Entry | undefined> {
    const entry = (await this.remote.read<Shared>(nameOfGap(gap)))?.entry;
    if (entry?.sprint !== id) return undefined;
    await this.remote.fetchLargeFiles(entry.work?.candidate?.commit);
    return entry;
  }
}

/** A measurement is of no use without its logs, and what is owed is this worker's own. */
function recordOf({ measurement: _measurement, pays: _pays, ...entry }: Entry, kept: Kept | undefined): RemoteRecord {
  const value: Shared = {
    entry: { ...maskFields(entry), lent: entry.lent },
    kept: kept && { ...kept, measurement: undefined },
  };
  const commits = [entry.work?.candidate?.commit, kept?.commit].filter((commit) => commit !== undefined);
  return { name: nameOfGap(entry.gap), value, commits };
}
