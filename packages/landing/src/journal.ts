import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { AgentRun } from "@mission-ledger/engine/agent";
import type { Measurement } from "@mission-ledger/engine/workspace";
import type { Repository } from "@mission-ledger/git/repository";
import { ifExists } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import { maskFields } from "@mission-ledger/system/secrets";
import { signal } from "@mission-ledger/system/strays";

const OPEN = "open";

/** One open sprint. Each stage is written before the next begins, so that a later run goes on from there. */
export interface Entry {
  sprint: string;
  gap: string | null;
  goal: string | null;
  /** The runner that is seeing to it. */
  pid: number;
  lent?: Loan;
  run?: AgentRun;
  findings?: Finding[];
  /** Set once the checkout is no longer needed. */
  work?: Work;
  /** Of the candidate, or of the earlier try that the agent started from. */
  measurement?: Measurement | undefined;
  /** What judges have cost. */
  usage?: Usage | undefined;
  /** The rule has passed the candidate, and the branch may already hold it. */
  isLanding?: boolean;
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
}

/** The newest try at a gap that did not land. */
export interface Kept {
  sprint: string;
  goal: string | null;
  commit: string;
  conflicts: string[];
  measurement: Measurement | undefined;
}

/** The open sprints and the kept tries, in git's own folder. */
export class Journal {
  readonly folder: LocalFolder;

  constructor({ runFolder }: Repository) {
    this.folder = runFolder;
  }

  entries(): Entry[] {
    const names = ifExists(() => readdirSync(join(this.folder.path, OPEN))) ?? [];
    return names.sort().flatMap((name) => (name.endsWith(".json") && this.#read<Entry>(join(OPEN, name))) || []);
  }

  /** The open sprints whose runner is alive. It ends their agents on time, and measuring has no deadline. */
  attended(): string[] {
    return this.entries().flatMap(({ sprint, pid }) => (pid > 0 && signal(pid, 0) ? [sprint] : []));
  }

  write(entry: Entry): void {
    this.folder.replace(join(OPEN, `${entry.sprint}.json`), JSON.stringify({ ...maskFields(entry), lent: entry.lent }));
  }

  forget(sprint: string): void {
    this.#drop(join(OPEN, `${sprint}.json`));
  }

  kept(gap: string | null): Kept | undefined {
    return this.#read(keptName(gap));
  }

  keep(gap: string | null, kept: Kept | undefined): void {
    if (kept) this.folder.replace(keptName(gap), JSON.stringify({ ...maskFields(kept), conflicts: kept.conflicts }));
    else this.#drop(keptName(gap));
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
