import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { CheckReview, MovedPins } from "@mission-ledger/core/schema/check-change";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { AgentRun } from "@mission-ledger/engine/agent";
import type { Measurement } from "@mission-ledger/engine/workspace";
import type { Repository } from "@mission-ledger/git/repository";
import { ifExists } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import { maskFields } from "@mission-ledger/system/secrets";

const OPEN = "open";
const OWED = "owed";

/** One open sprint. Each stage is written before the next begins, so that a later run goes on from there. */
export interface Entry {
  sprint: string;
  gap: string | null;
  goal: string | null;
  /** Its runner has left it to a later run. */
  isLeft?: boolean;
  /** The approval and the baseline that it began under. */
  terms?: string;
  lent?: Loan;
  /** What its agent has cost so far. */
  spent?: Usage;
  run?: AgentRun;
  findings?: Finding[];
  /** Its work as it was set aside when the commit was cut off. It serves if the checkout is gone by the next run. */
  parked?: Work;
  /** Set once the checkout is no longer needed. */
  work?: Work;
  /** Of the candidate, or of the earlier try that the agent started from. */
  measurement?: Measurement | undefined;
  /** Why its work weakens a check, as its agent said, or the agent of the try that it started from. */
  proposal?: string | undefined;
  /** The rejected proposal that it is to take back, and that one's files. */
  takesBack?: { sprint: string; files: string[] } | undefined;
  /** The pins that its candidate would move, and what it does to the checks. `of` names the code that each is about. */
  pins?: { of: string; moved: MovedPins | undefined };
  checks?: { of: string; review: CheckReview } | undefined;
  /** What judges have cost. */
  usage?: Usage | undefined;
  /** The rule has passed the candidate, and the branch may already hold it. */
  isLanding?: boolean;
  /** Set just before its close is recorded: the names of the costs that were owed, which that close carries. */
  pays?: string[];
}

/** The checkout that a sprint's agent was lent, and what that held. */
export interface Loan {
  checkout: string;
  base: string;
  baseTree: string;
  /** The base's, unless the agent started from an earlier try. */
  tree: string;
  conflicts: string[];
  plain: PlainMessage;
  sandbox?: boolean;
}

/** A commit on `base`, which the person's repository holds. */
export interface Candidate {
  commit: string;
  base: string;
  mayLand: boolean;
}

export interface Work {
  hasChangedFiles: boolean;
  /** Absent if there is nothing to land or keep. */
  candidate?: Candidate;
  /** The agent took back all of the earlier try that it started from. */
  isEmpty?: boolean;
}

/** A commit message that the hooks accepted at the start of the run, and the template that gave it. */
export interface PlainMessage {
  template: string;
  text: string;
  /** `pre-commit` refused the untouched tip, so a commit that it refuses goes without it. */
  maySkipHook?: boolean;
}

/** The newest try at a gap that did not land. */
export interface Kept {
  sprint: string;
  goal: string | null;
  terms?: string | undefined;
  /** How its agent finished, if that work was never measured. */
  unmeasured?: AgentRun | undefined;
  proposal?: string | undefined;
  takesBack?: string | undefined;
  /** It did no harm and showed no gain. It serves in later goals too, so that small gains add up. */
  awaitsGain?: boolean | undefined;
  /** Such a try that this one went on from. It serves again if this one is given up. */
  fallback?: Kept | undefined;
  commit: string;
  conflicts: string[];
  measurement: Measurement | undefined;
}

/** The open sprints, the kept tries and the costs that no close has recorded, in git's own folder. */
export class Journal {
  readonly folder: LocalFolder;

  constructor({ runFolder }: Pick<Repository, "runFolder">) {
    this.folder = runFolder;
  }

  entries(): Entry[] {
    return this.#namesIn(OPEN).flatMap((name) => this.#read<Entry>(name) ?? []);
  }

  /** Keeps a cost that came too late for its sprint's close, for the next close to carry. */
  owe(name: string, usage: Usage): void {
    if (usage.usd || usage.tokens) this.folder.replace(join(OWED, `${name}.json`), JSON.stringify(usage));
  }

  owed(): Map<string, Usage | undefined> {
    return new Map(this.#namesIn(OWED).map((name) => [name, this.#read<Usage>(name)]));
  }

  write(entry: Entry): void {
    this.folder.replace(join(OPEN, `${entry.sprint}.json`), JSON.stringify({ ...maskFields(entry), lent: entry.lent }));
  }

  forget(sprint: string): void {
    for (const name of this.#read<Entry>(join(OPEN, `${sprint}.json`))?.pays ?? []) this.#drop(name);
    this.#drop(join(OPEN, `${sprint}.json`));
  }

  kept(gap: string | null): Kept | undefined {
    return this.#read(keptName(gap));
  }

  keep(gap: string | null, kept: Kept | undefined): void {
    if (kept) this.folder.replace(keptName(gap), JSON.stringify({ ...maskFields(kept), conflicts: kept.conflicts }));
    else this.#drop(keptName(gap));
  }

  #namesIn(folder: string): string[] {
    const names = ifExists(() => readdirSync(join(this.folder.path, folder))) ?? [];
    return names.sort().flatMap((name) => (name.endsWith(".json") ? [join(folder, name)] : []));
  }

  #read<Value>(name: string): Value | undefined {
    // A power cut can leave a renamed file empty.
    return JSON.parse(this.folder.read(name) || "null") ?? undefined;
  }

  #drop(name: string): void {
    rmSync(join(this.folder.path, name), { force: true });
  }
}

/** A file name for a gap, whose id may differ from another's only in case, or hold a colon. */
export function nameOfGap(gap: string | null): string {
  return (gap ?? "").replace(/[^a-z0-9-]/g, (character) => `_${character.charCodeAt(0).toString(16)}_`) || "_";
}

function keptName(gap: string | null): string {
  return join("kept", `${nameOfGap(gap)}.json`);
}
