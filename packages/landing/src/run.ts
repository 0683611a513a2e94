import { cpSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import type { Problem } from "@mission-ledger/core/problem";
import type { RunContext } from "@mission-ledger/engine/workspace";
import { requireCommit } from "@mission-ledger/git/checkouts/cache";
import type { Source } from "@mission-ledger/git/checkouts/source";
import { fromMissionFolder } from "@mission-ledger/git/own-files";
import { CHECK_LOGS } from "@mission-ledger/measure/check-log";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { type Candidate, type Entry, type Journal, nameOfGap } from "./journal.ts";
import { sprintFile } from "./sprint-files.ts";

/** The mission's own folder, and the one in it for what is not committed. */
interface RunHome {
  root: string;
  local: LocalFolder;
}

/** The last word before the branch moves. It may move the branch itself, as a remote's does, or say why the work must wait. */
type BeforeLanding = (entry: Entry, candidate: Candidate) => Promise<Problem | undefined>;

/** What the steps of a run's sprints share, and where they keep their output. */
export class Run {
  readonly home: RunHome;
  readonly context: RunContext;
  readonly source: Source;
  readonly journal: Journal;
  readonly beforeLanding: BeforeLanding;

  constructor(home: RunHome, context: RunContext, source: Source, journal: Journal, beforeLanding: BeforeLanding) {
    this.home = home;
    this.context = context;
    this.source = source;
    this.journal = journal;
    this.beforeLanding = beforeLanding;
  }

  tip(): Promise<string> {
    return requireCommit(this.source.repository, this.source.branch);
  }

  state(): Promise<ApprovedState> {
    return this.context.ledger.state() as Promise<ApprovedState>;
  }

  /** Findings name files as the mission does, from its own folder. */
  fromHome(paths: string[]): string[] {
    return paths.map((path) => fromMissionFolder(this.source.repository.prefix, path));
  }

  /** The output of the tip's checks, or of those on the newest try at a sprint's gap. */
  checkLogs(entry?: Entry): string {
    const folder = join(this.source.repository.cache, "checks", entry ? `gap-${nameOfGap(entry.gap)}` : "tip");
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** The views read the tip's at home. */
  async showLogs(): Promise<void> {
    cpSync(this.checkLogs(), (await this.local()).place(CHECK_LOGS), { recursive: true });
  }

  async logsOf(sprint: string): Promise<string> {
    return dirname((await this.local()).place(sprintFile(sprint, "output.log")));
  }

  /** Off its branch, a run writes nothing in the working tree. */
  async local(): Promise<LocalFolder> {
    const { repository, branch } = this.source;
    const isAtHome = (await repository.currentBranch()) === branch;
    return isAtHome ? this.home.local : new LocalFolder(join(this.journal.folder.path, "logs"));
  }
}

export function isOpen({ sprints }: ApprovedState, { sprint }: Entry): boolean {
  return sprints.some(({ id }) => id === sprint);
}
