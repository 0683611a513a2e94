import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { leftRun } from "@mission-ledger/agents/result-file";
import type { ApprovedState, MissionFileFinding } from "@mission-ledger/core/approval";
import { brokenEnvironment, isHandedToAgent } from "@mission-ledger/core/environment";
import { freshReport } from "@mission-ledger/core/fresh";
import type { Occasion } from "@mission-ledger/core/occasion";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Failures } from "@mission-ledger/core/schema/events";
import type { MissionState, OpenSprint } from "@mission-ledger/core/state";
import { counted, listed } from "@mission-ledger/core/words";
import type { AgentRun } from "@mission-ledger/engine/agent";
import type {
  Begun,
  Finished,
  LeftSprint,
  Measurement,
  Retried,
  RunContext,
  Workspace,
} from "@mission-ledger/engine/workspace";
import { openSource, setupProblem } from "@mission-ledger/git/checkouts/cache";
import { type Sandboxed, sharedMachine } from "@mission-ledger/git/checkouts/mission-sandbox";
import type { Source } from "@mission-ledger/git/checkouts/source";
import { busyProblem, commitOwn, type Obstacle, obstacleAt, undoBrokenFastForward } from "@mission-ledger/git/land";
import { ATTRIBUTES, isOwnFile, LEDGER_PATH, MISSION_FILE } from "@mission-ledger/git/own-files";
import type { Remote } from "@mission-ledger/git/remote";
import { branchName, Repository } from "@mission-ledger/git/repository";
import { isLog } from "@mission-ledger/git/working-files";
import { explainedByDisk, releaseReserve, requireRoom } from "@mission-ledger/landing/full-disk";
import { type Entry, Journal } from "@mission-ledger/landing/journal";
import { Run } from "@mission-ledger/landing/run";
import { SharedWork } from "@mission-ledger/landing/shared-work";
import { Sprints } from "@mission-ledger/landing/sprints";
import type { Home } from "@mission-ledger/project/home/home";
import { writeGitAttributes } from "@mission-ledger/store/file/ledger-file";
import type { MovableLedger } from "@mission-ledger/store/file/live-ledger";
import { askGit } from "@mission-ledger/system/git";
import { POLL_MS } from "@mission-ledger/system/pause";
import { learnSecrets } from "@mission-ledger/system/secrets";
import { endProcesses } from "@mission-ledger/system/strays";
import type { Observed } from "@mission-ledger/tick/observed";
import { observe } from "../step/next-step.ts";
import { Fleet } from "./fleet.ts";
import { RunLease } from "./lease.ts";
import { goLive, lendLedger, takeInHome, writeHome } from "./ledger.ts";
import { requireSetup } from "./missing-setup.ts";

// A run starts by taking the lease and clearing up after one that died: it ends its processes, undoes a half-made
// fast-forward, and takes up the sprints in its journal. Before any agent is paid, it tries the disk, the sandbox,
// `setup` and a commit. The ledger is then committed and moved out of the person's way. The run ends by bringing it
// home and committing it, if the checkout is free.

/** How long the start and the end of a run wait for a git command of the person's to finish. */
const BRIEF_WAIT_MS = 3000;

/** What a run holds between `recover` and `close`. */
interface Started {
  source: Source;
  branch: string;
  sprints: Sprints;
}

/** The start and the end of a run in private checkouts. What happens between is in the `landing` package. */
export class PrivateCheckouts implements Workspace {
  readonly #home: Home;
  readonly #context: RunContext;
  readonly #repository: Repository;
  readonly #journal: Journal;
  /** Undefined if the ledger is in another store. */
  readonly #ledger: MovableLedger | undefined;
  readonly #fleet: Fleet;
  #lease: RunLease | undefined;
  #started: Started | undefined;
  /** Whether this run leaves the ledger committed. One that only measures, or is refused, doesn't. */
  #commitsLedger = false;
  #hasWarned = false;

  constructor(home: Home, context: RunContext, remote: Remote | undefined) {
    this.#home = home;
    this.#context = context;
    this.#repository = new Repository(home.root);
    this.#journal = new Journal(this.#repository);
    this.#ledger = home.hasOwnLedger ? home.files : undefined;
    this.#fleet = new Fleet(home, context, remote && new SharedWork(remote, this.#journal));
  }

  get owner(): string | undefined {
    return this.#lease?.mark;
  }

  get #run(): Started {
    if (!this.#started) throw new Error("A workspace must be recovered before it is used.");
    return this.#started;
  }

  missionFile(): Promise<MissionFileFinding> {
    return this.#home.missionFile();
  }

  async observe(state: MissionState, observed: Observed): Promise<Observed> {
    const branch = await this.#fleet.beforeStep(state, observed);
    return observe(this.#home, state, { ...observed, branch }, { peek: true });
  }

  async recover(): Promise<LeftSprint[]> {
    const [repository, journal] = [this.#repository, this.#journal];
    const { signal, warn, ledger } = this.#context;
    const lease = new RunLease(this.#home, repository);
    this.#lease = lease;
    const ended = lease.deadMark === undefined ? 0 : await endProcesses({ mark: lease.deadMark });
    if (ended > 0) warn(`Ended ${counted(ended, "process", "processes")} that a killed run had left behind.`);
    await undoBrokenFastForward(repository, journal.folder);
    if (lease.deadMark !== undefined) repository.unlockRefs();
    await this.#fleet.catchUp();

    const branch = await repository.missionBranch();
    const mission = async (): Promise<Sandboxed> => {
      const { approval, baseline } = await ledger.state();
      return { ...approval?.mission, approvedAt: baseline?.commit };
    };
    const source = await openSource(repository, { branch, signal, warn, mission, mark: lease.mark });
    const { beforeLanding, pushes } = this.#fleet;
    const sprints = new Sprints(new Run(this.#home, this.#context, source, journal, beforeLanding), { pushes });
    this.#started = { source, branch, sprints };

    const entries = journal.entries();
    const state = await ledger.state();
    await learnSecrets(this.#home.root, state.approval?.mission.carry);
    const isUnjournalled = ({ id, owner }: OpenSprint): boolean =>
      owner !== undefined && owner === lease.deadMark && !entries.some(({ sprint }) => sprint === id);
    entries.push(
      ...state.sprints.filter(isUnjournalled).map(({ id, gap, goal }): Entry => ({ sprint: id, gap, goal })),
    );
    for (const entry of entries) sprints.resume(entry);
    lease.takeOver();
    this.#commitsLedger = repository.runBranch !== undefined;

    const open: LeftSprint[] = [];
    for (const {
      sprint,
      spent,
      pays,
      isLanding,
      run = { ...leftRun(sprints.exchangeOf(sprint)), ...spent },
    } of await this.#landedFirst(entries)) {
      // Whoever closed a sprint as it landed knew nothing of what it did to the checks.
      if (state.sprints.some(({ id }) => id === sprint) || (isLanding && !pays)) open.push({ sprint, run });
      else if (pays) await sprints.forget(sprint);
      else {
        // Someone else closed it. Its agent's work and cost are still kept.
        await sprints.collect(sprint, run);
        const { interrupted } = await sprints.finish(sprint, run);
        if (!interrupted || run.interrupted) await sprints.forget(sprint);
      }
    }
    if (open.length > 0) await this.#takeLedger();
    return open;
  }

  /** Until its close is recorded, work that is on the branch has not moved its pins, and nothing may be measured on it. */
  async #landedFirst(entries: Entry[]): Promise<Entry[]> {
    const landed: Entry[] = [];
    for (const entry of entries) {
      const commit = entry.isLanding ? entry.work?.candidate?.commit : undefined;
      if (commit && (await this.#repository.isAncestor(commit, this.#run.branch))) landed.push(entry);
    }
    return [...new Set([...landed, ...entries])];
  }

  async takeOver(sprint: OpenSprint): Promise<AgentRun | undefined> {
    const { sprints } = this.#run;
    const entry = sprints.has(sprint.id) ? undefined : await this.#fleet.leftBy(sprint);
    if (!entry) return undefined;
    sprints.resume(entry);
    await this.#takeLedger();
    return entry.run;
  }

  async prepare(state: ApprovedState): Promise<{ isOutdated: boolean }> {
    const { branch, sprints, source } = this.#run;
    // Tick is about to block on it.
    if (state.sprints.some(({ waiting }) => waiting)) return { isOutdated: false };
    await this.#requireMissionFile(state);
    requireRoom(this.#repository);
    await source.sandbox.current();
    sharedMachine(state.approval.mission).forEach(this.#context.warn);
    const obstacle = await this.#lastingObstacle();
    const isElsewhere = (await this.#repository.currentBranch()) !== branch;
    if (obstacle && (isElsewhere || !branch.startsWith("refs/"))) throw new RefusalError(busyProblem(obstacle));
    if (!(await this.#repository.commitAt(branch))) await this.#commitOwnFiles("the start of a run");

    // The trial may take minutes, and the person need not stay on the branch for it.
    await this.#moveLedger();
    const report = freshReport(state);
    const isOutdated = report !== undefined && !report.supplied && !(await sprints.queue.isMeasured(state));
    const isMet = !isOutdated && report?.results.every(({ passed }) => passed);
    if (!isMet && !brokenEnvironment(state)) {
      await this.#warnOfUncommitted();
      await sprints.tryCommitting(state).catch((error: unknown) => {
        if (!this.#context.signal.aborted) throw error;
      });
    }
    await this.#takeLedger();
    // The person may have mended the environment or a hook, which changes no file.
    const awaitsHook = report?.confirm === true && state.skippedHookSince !== undefined;
    return { isOutdated: isOutdated || awaitsHook || report?.setupFailed === true };
  }

  async takeBack(): Promise<void> {
    await this.#fleet.requireInStep();
    await this.#run.sprints.queue.takeBackRejected();
  }

  async measure(state: ApprovedState, { confirm, final }: Occasion): Promise<Measurement | undefined> {
    await this.#fleet.requireInStep();
    await this.#warnOfUncommitted();
    const measured = await this.#run.sprints.queue.measureTip(state, { confirm, final });
    // In a night it is recorded, for an agent to mend. A person who asked for a measurement is told instead.
    if (measured?.setupFailure && !confirm && !this.#commitsLedger && !isHandedToAgent(state))
      throw new RefusalError(setupProblem(measured.setupFailure));
    if (measured) await requireSetup(this.#home, state, measured.measurement, this.#context);
    return measured && confirm ? this.#run.sprints.withHookAnswer(state, measured.measurement) : measured?.measurement;
  }

  async begin(state: ApprovedState, sprint: OpenSprint): Promise<Begun> {
    const { sprints } = this.#run;
    await this.#fleet.beforeSprint(sprint);
    const begun = await sprints.begin(state, sprint).catch(async (error: unknown) => {
      if (error instanceof RefusalError) await sprints.forget(sprint.id);
      throw error;
    });
    if (this.#ledger) lendLedger(this.#home, begun.directory);
    return begun;
  }

  async collect(sprint: string, run: AgentRun): Promise<void> {
    await this.#run.sprints.collect(sprint, run);
    await this.#fleet.share(sprint);
  }

  async finish(sprint: string, run: AgentRun): Promise<Finished> {
    await this.#fleet.catchUp();
    const finished = await this.#run.sprints.finish(sprint, run);
    if (finished.landed === false) await this.#fleet.share(sprint);
    return finished;
  }

  retry(state: ApprovedState, suspects: Failures): Promise<Retried | undefined> {
    return this.#run.sprints.retry(state, suspects).then((tried) => {
      // A run whose start ends here is blocked, not refused.
      if (tried?.setupFailed && this.#repository.runBranch !== undefined) this.#commitsLedger = true;
      return tried;
    });
  }

  hold(sprint: string): void {
    this.#run.sprints.hold(sprint);
  }

  forget(sprint: string): Promise<void> {
    return this.#run.sprints.forget(sprint);
  }

  explain(error: unknown): unknown {
    return explainedByDisk(this.#repository, error);
  }

  async close(isClean: boolean): Promise<void> {
    try {
      if (!this.#started) return;
      releaseReserve(this.#repository);
      this.#started.sprints.leave();
      this.#started.sprints.queue.measurer.close();
      const isIdle = this.#journal.entries().length === 0;
      if (isIdle) await this.#repository.release("checkouts/");
      if (this.#repository.runBranch !== undefined && (await this.#returnLedger()) && isIdle)
        this.#repository.runBranch = undefined;
    } finally {
      this.#lease?.end(isClean);
    }
  }

  /** Commits what the ledger holds so far, so that the person's checkout is clean, and moves it out of their way. */
  async #takeLedger(): Promise<void> {
    this.#commitsLedger = true;
    if (await this.#moveLedger()) await this.#commitOwnFiles("the start of a run");
  }

  /** Returns whether the person's checkout is free to be committed to. */
  async #moveLedger(): Promise<boolean> {
    this.#repository.runBranch = this.#run.branch;
    const isFree = !(await obstacleAt(this.#repository, this.#run.branch));
    if (this.#ledger && isFree) await takeInHome(this.#ledger);
    if (this.#ledger) await goLive(this.#ledger);
    return isFree;
  }

  /** Returns whether it could. */
  async #returnLedger(): Promise<boolean> {
    const obstacle = await this.#lastingObstacle();
    const commit = async (): Promise<void> =>
      this.#commitsLedger ? this.#commitOwnFiles("the end of a run") : undefined;
    if (!obstacle) await (this.#ledger ? writeHome(this.#ledger, commit) : commit());
    else if (this.#ledger) {
      const branch = branchName(this.#run.branch);
      this.#context.warn(
        `${obstacle.reason} The ledger stays in git's folder until the next \`mission run\` on ${branch} commits it.`,
      );
    }
    return !obstacle;
  }

  /** An edit to the mission file that nobody has approved is the person's own. */
  async #commitOwnFiles(upTo: string): Promise<void> {
    const { hasOwnLedger, root } = this.#home;
    // A commit on a tip that the remote has left behind could never be pushed.
    if (hasOwnLedger) await this.#fleet.catchUp();
    const [file, read] = [await this.#home.missionFile(), await this.#context.ledger.read()];
    const approved = "value" in read ? read.value.approval?.digest : undefined;
    const isApproved = "digest" in file && file.digest === approved && (await this.#committedDigest()) !== approved;
    const hasLedger = hasOwnLedger && existsSync(`${root}/${LEDGER_PATH}`);
    if (hasLedger) writeGitAttributes(`${root}/${LEDGER_PATH}`);
    const commits: [wanted: boolean, paths: string[], message: string][] = [
      [isApproved, [MISSION_FILE], `mission: record ${MISSION_FILE}`],
      [hasLedger, [LEDGER_PATH, ATTRIBUTES], `mission: record the ledger, up to ${upTo}`],
    ];
    for (const [wanted, paths, message] of commits) {
      const failure = wanted ? await commitOwn(this.#run.source, paths, message) : undefined;
      if (failure !== undefined) this.#context.warn(`${paths[0]} could not be committed: ${failure}`);
    }
    if (isApproved || hasLedger) await this.#fleet.catchUp({ warns: true });
  }

  /** A ledger that is not yet committed goes along with `git switch`, and the work would land wherever it was taken. */
  async #requireMissionFile({ approval }: ApprovedState): Promise<void> {
    const isMissing = approval.file !== undefined && "missing" in (await this.#home.missionFile());
    if (!isMissing || (await this.#committedText()) !== undefined) return;
    const message = `${approval.file} was approved, and ${branchName(this.#run.branch)} doesn't have it. Switch to the mission's branch, or put it back.`;
    throw new RefusalError(problem("no-mission", message));
  }

  #committedText(): Promise<string | undefined> {
    const { top, prefix } = this.#repository;
    return askGit(top, ["cat-file", "blob", `${this.#run.branch}:${prefix}${MISSION_FILE}`]);
  }

  async #committedDigest(): Promise<string | undefined> {
    const text = await this.#committedText();
    if (text === undefined) return undefined;
    const parsed = (await import("@mission-ledger/project/mission-file/parse")).parseMissionFile(text);
    return "digest" in parsed ? parsed.digest : undefined;
  }

  async #lastingObstacle(): Promise<Obstacle | undefined> {
    for (const began = Date.now(); ; await sleep(POLL_MS)) {
      const obstacle = await obstacleAt(this.#repository, this.#run.branch);
      if (!obstacle?.isGitBusy || Date.now() - began > BRIEF_WAIT_MS) return obstacle;
    }
  }

  async #warnOfUncommitted(): Promise<void> {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    const paths = (await this.#repository.uncommitted()).filter(
      (path) => !isOwnFile(path, this.#repository.prefix) && !isLog(path),
    );
    if (paths.length > 0)
      this.#context.warn(`Uncommitted work is not measured, and agents don't see it: ${listed(paths)}.`);
  }
}
