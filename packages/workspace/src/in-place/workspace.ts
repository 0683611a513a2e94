import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { leftRun } from "@mission-ledger/agents/result-file";
import type { ApprovedState, MissionFileFinding } from "@mission-ledger/core/approval";
import { freshReport } from "@mission-ledger/core/fresh";
import { RefusalError } from "@mission-ledger/core/problem";
import type { MissionState, OpenSprint } from "@mission-ledger/core/state";
import { counted } from "@mission-ledger/core/words";
import type { Finished, LeftSprint, Measurement, RunContext, Workspace } from "@mission-ledger/engine/workspace";
import { gitTop } from "@mission-ledger/system/git";
import { endProcesses } from "@mission-ledger/system/strays";
import type { Observed } from "@mission-ledger/tick/observed";
import { fingerprint } from "../fingerprint.ts";
import { NO_HANDOUTS, writeHandouts } from "../handouts.ts";
import type { Home } from "../home.ts";
import { observe } from "../next-step.ts";
import { checkPins } from "../pins.ts";
import { RunLease, sharedFolder } from "../run-lease.ts";
import { Commits } from "./commits.ts";
import { COPIES } from "./file-guard.ts";
import { readJournal } from "./journal.ts";
import { Sprints } from "./sprints.ts";
import { compareWithHead, noteUncommitted, noteUnseen, readUncommitted } from "./uncommitted.ts";
import { WorkingTree } from "./working-tree.ts";

/** What a run holds once it has the lease. `commits` is there in any git checkout. */
interface Held {
  lease: RunLease;
  commits: Commits | undefined;
  sprints: Sprints;
}

/** The start and the end of a run in the mission's own folder. What happens between is in `sprints.ts`. */
export class InPlace implements Workspace {
  readonly slots = 1;
  readonly #home: Home;
  readonly #context: RunContext;
  /** One sprint for a caller's own loop goes ahead on a dirty tree, and then commits nothing. */
  readonly #isOneSprint: boolean;
  #held: Held | undefined;

  constructor(home: Home, context: RunContext, isOneSprint: boolean) {
    this.#home = home;
    this.#context = context;
    this.#isOneSprint = isOneSprint;
  }

  get owner(): string | undefined {
    return this.#held?.lease.mark;
  }

  get #commits(): Commits | undefined {
    return this.#held?.sprints.commits;
  }

  /** Takes the lease, the first time. */
  async #hold(): Promise<Held> {
    if (this.#held) return this.#held;
    const lease = await RunLease.take(this.#home);
    const tree = lease.top === undefined ? undefined : new WorkingTree(this.#home.root, lease.top, lease.safe);
    const commits = tree && new Commits(this.#home, lease, tree, this.#context.warn);
    this.#held = { lease, commits, sprints: new Sprints(this.#home, this.#context, lease, commits) };
    return this.#held;
  }

  missionFile(): Promise<MissionFileFinding> {
    return this.#home.missionFile();
  }

  async observe(state: MissionState, observed: Observed): Promise<Observed> {
    if (this.#commits && state.eval?.met && freshReport(state)) {
      // What a check or a person wrote since the last commit was measured too.
      const { top } = this.#commits.tree;
      const { safe } = (await this.#hold()).lease;
      const { files, differing } = await compareWithHead(top);
      noteUncommitted(top, safe, { leftOut: [...differing].filter((path) => files.has(path)) });
      await noteUnseen({ root: this.#home.root, top, safe });
    }
    return observe(this.#home, state, observed, { peek: this.#context.signal.aborted });
  }

  async recover(): Promise<LeftSprint[]> {
    // A folder with no mission is refused before anything is made in it.
    if (!mayHaveRun(this.#home)) return [];
    const { lease, sprints } = await this.#hold();
    if (!this.#isOneSprint) writeHandouts(this.#home.local, NO_HANDOUTS);
    if (lease.deadMark === undefined) return [];
    const ended = await endProcesses({ mark: lease.deadMark });
    if (ended > 0)
      this.#context.warn(`Ended ${counted(ended, "process", "processes")} that a killed run had left behind.`);
    const journal = readJournal(lease.safe);
    // The agent may have removed the ledger, so the guards come before anyone asks what is open.
    if (journal) await sprints.resume(journal, { wasAgentAlive: ended > 0 });
    const read = await this.#context.ledger.read();
    const left = ("code" in read ? [] : read.value.sprints).filter(
      ({ id, owner }) => owner === lease.deadMark || id === journal?.sprint,
    );
    if (journal && !left.some(({ id }) => id === journal.sprint)) await this.forget(journal.sprint);
    return left.map(({ id }) => ({ sprint: id, run: leftRun(id === journal?.sprint ? journal.exchange : undefined) }));
  }

  async prepare(state: ApprovedState): Promise<{ isOutdated: boolean }> {
    const { lease, commits, sprints } = await this.#hold();
    const { root } = this.#home;
    const { mission } = state.approval;
    lease.takeOver();
    const dirty = mission.commit && (await commits?.dirtyTreeProblem());
    if (dirty && !this.#isOneSprint) throw new RefusalError(dirty);
    if (dirty) this.#context.warn(`This sprint will not be committed. ${dirty.message}`);
    if (mission.rollback && !commits) this.#context.warn("Outside git nothing can be rolled back.");
    sprints.commits = mission.commit && !dirty ? commits : undefined;
    await this.#commits?.missionFile();
    const { owed, searchFrom = Date.now() } = readUncommitted(lease.safe);
    if (this.#commits) noteUncommitted(this.#commits.tree.top, lease.safe, { searchFrom });
    // The cause may have been mended since, and there may be no sprint left to take the work along.
    if (this.#commits && owed.length > 0 && checkPins(root, state.baseline).changed.length === 0) {
      await this.#commits.work("commit the work of an earlier run");
      this.#commits.noteOwed(await compareWithHead(this.#commits.tree.top), []);
    }
    // Tick looks at the files only before a verdict. A run looks first, so that no sprint goes to what a person has fixed.
    const report = this.#isOneSprint ? undefined : freshReport(state);
    const isOutdated = report && (!commits || report.tree !== (await fingerprint(root, state.baseline))?.tree);
    return { isOutdated: isOutdated === true };
  }

  async measure(state: ApprovedState): Promise<Measurement | undefined> {
    return (await this.#hold()).sprints.measure(state);
  }

  async begin(state: ApprovedState, sprint: OpenSprint): ReturnType<Workspace["begin"]> {
    return (await this.#hold()).sprints.begin(state, sprint);
  }

  async finish(id: string): Promise<Finished> {
    return this.#held?.sprints.finish(id) ?? {};
  }

  async forget(id: string): Promise<void> {
    await this.#held?.sprints.forget(id);
  }

  async close(isClean: boolean): Promise<void> {
    if (!this.#held) return;
    const { lease, sprints } = this.#held;
    sprints.leave();
    let isDone = false;
    try {
      await this.#commits?.ledger(this.#isOneSprint ? "the end of a sprint" : "the end of a run");
      await this.#commits?.noteLeftovers();
      // The caller's own `tick` gives the verdict.
      if (this.#commits && this.#isOneSprint && !this.#context.signal.aborted)
        await noteUnseen({ root: this.#home.root, top: this.#commits.tree.top, safe: lease.safe });
      isDone = isClean && !sprints.isOpen;
      if (isDone) rmSync(join(lease.safe.path, COPIES), { recursive: true, force: true });
    } finally {
      lease.end(isDone);
    }
  }
}

/** A killed run's agent may have removed the mission and its ledger, and then only git's folder knows of them. */
function mayHaveRun({ root, file, hasOwnLedger }: Home): boolean {
  const top = gitTop(root);
  return !hasOwnLedger || existsSync(file.path) || (top !== undefined && existsSync(sharedFolder(top)));
}
