import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { leftRun } from "@mission-ledger/agents/result-file";
import type { ApprovedState, MissionFileFinding } from "@mission-ledger/core/approval";
import { freshReport } from "@mission-ledger/core/fresh";
import { RefusalError } from "@mission-ledger/core/problem";
import { harmOf } from "@mission-ledger/core/rollback";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { MissionState, OpenSprint } from "@mission-ledger/core/state";
import { counted, shortId } from "@mission-ledger/core/words";
import type { AgentRun } from "@mission-ledger/engine/agent";
import type { Finished, LeftSprint, Measurement, RunContext, Workspace } from "@mission-ledger/engine/workspace";
import { askGit } from "@mission-ledger/system/git";
import { SAVED } from "@mission-ledger/system/local-folder";
import { POLL_MS } from "@mission-ledger/system/pause";
import { endProcesses } from "@mission-ledger/system/strays";
import type { Observed } from "@mission-ledger/tick/observed";
import {
  commitLedger,
  commitMissionFile,
  commitWork,
  dirtyTreeProblem,
  noteLeftovers,
  warnOfUncommitted,
} from "./commits.ts";
import { fingerprint } from "./fingerprint.ts";
import { Checkout } from "./git/checkout.ts";
import { unfinishedOperations } from "./git/unfinished.ts";
import { NO_HANDOUTS, writeHandouts } from "./handouts.ts";
import type { Home } from "./home.ts";
import { measure } from "./measure/assess.ts";
import { checkOutput } from "./measure/check-log.ts";
import { observe } from "./next-step.ts";
import { RunLease, SHARED_FOLDER } from "./run-lease.ts";
import { watchCleanFiles, watchFiles } from "./sprint/changed-files.ts";
import { forgetOldSprints, sprintFile } from "./sprint/files.ts";
import { returnToBranch } from "./sprint/guard-branch.ts";
import { COPIES, keepFiles, restoreFiles } from "./sprint/guard-files.ts";
import { LedgerGuard } from "./sprint/guard-ledger.ts";
import { agentLifeline, beat, type Stage } from "./sprint/last-life.ts";
import { hasPersonBeenHere } from "./sprint/left-sprint.ts";
import { dropRecord, readRecord, type SprintRecord, saveRecord } from "./sprint/record.ts";
import { markForRevert, revertTo } from "./sprint/revert.ts";
import { tidyGit } from "./sprint/tidy-git.ts";
import { leftOutPaths, spareLeftOut } from "./unignored.ts";

const MOST_COMMITS_RECORDED = 200;

/** A sprint between its `begin`, or its recovery, and its close. */
interface SprintAtWork {
  record: SprintRecord;
  guard: LedgerGuard | undefined;
  stage: Stage;
  heartbeat?: NodeJS.Timeout;
  /** Absent after a crash, and then nothing is rolled back. */
  before?: { state: ApprovedState; hasChangedFiles: () => boolean };
  /** What the guards found, once they have been applied. */
  findings?: Finding[];
}

/** Sprints run in the mission's own folder, one at a time, and guards repair what the agent should not have done. */
export class InPlace implements Workspace {
  readonly slots = 1;
  readonly #home: Home;
  readonly #context: RunContext;
  /** One sprint for a caller's own loop goes ahead on a dirty tree, and then commits nothing. */
  readonly #isOneSprint: boolean;
  #held: RunLease | undefined;
  #commitsTo: Checkout | undefined;
  #sprint: SprintAtWork | undefined;

  constructor(home: Home, context: RunContext, isOneSprint: boolean) {
    this.#home = home;
    this.#context = context;
    this.#isOneSprint = isOneSprint;
  }

  get owner(): string | undefined {
    return this.#held?.mark;
  }

  get #lease(): RunLease {
    this.#held ??= new RunLease(this.#home, this.#context);
    return this.#held;
  }

  missionFile(): Promise<MissionFileFinding> {
    return this.#home.missionFile();
  }

  observe(state: MissionState, observed: Observed): Promise<Observed> {
    return observe(this.#home, state, observed, { peek: this.#context.signal.aborted });
  }

  async recover(): Promise<LeftSprint[]> {
    // A folder with no mission is refused before anything is made in it.
    if (!mayHaveRun(this.#home)) return [];
    const lease = this.#lease;
    if (!this.#isOneSprint) writeHandouts(this.#home.local, NO_HANDOUTS);
    spareLeftOut(lease);
    if (lease.deadMark === undefined) return [];
    const ended = await endProcesses({ mark: lease.deadMark });
    if (ended > 0) lease.warn(`Ended ${counted(ended, "process", "processes")} that a killed run had left behind.`);
    const record = readRecord(lease.safe);
    if (record) {
      const sprint: SprintAtWork = { record, guard: this.#ledgerGuard(), stage: "settling" };
      this.#sprint = sprint;
      // The agent may have removed the ledger, so the guards come before anyone asks what is open.
      sprint.findings = hasPersonBeenHere(lease, record, ended > 0) ? [] : await this.#guardAndCommit(sprint);
      await sprint.guard?.restore();
    }
    const read = await this.#context.ledger.read();
    const left = ("code" in read ? [] : read.value.sprints).filter(
      ({ id, owner }) => owner === lease.deadMark || id === record?.sprint,
    );
    if (record && !left.some(({ id }) => id === record.sprint)) await this.forget(record.sprint);
    return left.map(({ id }) => ({ sprint: id, run: leftRun(id === record?.sprint ? record.exchange : undefined) }));
  }

  async prepare(state: ApprovedState): Promise<{ isOutdated: boolean }> {
    const lease = this.#lease;
    const { mission } = state.approval;
    lease.takeOver();
    const wanted = mission.commit ? lease.checkout : undefined;
    const dirty = wanted && dirtyTreeProblem(lease, wanted);
    if (dirty && !this.#isOneSprint) throw new RefusalError(dirty);
    if (dirty) lease.warn(`This sprint will not be committed. ${dirty.message}`);
    if (mission.rollback && !lease.checkout) lease.warn("Outside git nothing can be rolled back.");
    this.#commitsTo = dirty ? undefined : wanted;
    if (this.#commitsTo) commitMissionFile(lease, this.#commitsTo);
    // Tick looks at the files only before a verdict. A run looks first, so that no sprint goes to what a person has fixed.
    const report = this.#isOneSprint ? undefined : freshReport(state);
    const isOutdated =
      report && (!lease.checkout || report.tree !== fingerprint(this.#home.root, state.baseline)?.tree);
    return { isOutdated: isOutdated === true };
  }

  measure(state: ApprovedState): Promise<Measurement | undefined> {
    const { signal, tell, agents } = this.#context;
    return measure(this.#home, state, { signal, tell, agents, mark: this.#lease.mark });
  }

  async begin(state: ApprovedState, { id, gap }: OpenSprint): ReturnType<Workspace["begin"]> {
    const [home, lease] = [this.#home, this.#lease];
    const { checkout, safe } = lease;
    // With the ledger committed, an agent's `git stash`, `git reset --hard` or `git commit -a` has nothing of it to take.
    if (this.#commitsTo) commitLedger(lease, this.#commitsTo, `the start of sprint ${shortId(id)}`);
    const guard = this.#ledgerGuard();
    await guard?.begin();
    const survey = this.#commitsTo?.survey();
    // Only a fresh report says how things stood before the sprint.
    const mayRevert = state.approval.mission.rollback !== false && freshReport(state) !== undefined;
    const record: SprintRecord = {
      sprint: id,
      gap: gap ?? "",
      startedAt: Date.now(),
      kept: keepFiles(home, state, safe),
      exchange: mkdtempSync(join(tmpdir(), "mission-sprint-")),
      git: checkout && {
        ...checkout.position(),
        commits: survey !== undefined,
        spared: checkout.spared.add(survey?.outsideGit ?? []),
        wasMidOperation: unfinishedOperations(checkout.gitDir).length > 0,
        revertTo: survey && mayRevert ? markForRevert(checkout, survey) : undefined,
      },
    };
    saveRecord(safe, record);
    const cleanAt = survey?.isClean && record.git?.head;
    const hasChangedFiles = checkout && cleanAt ? watchCleanFiles(checkout, cleanAt) : watchFiles(home.root);
    const sprint: SprintAtWork = { record, guard, stage: "watching", before: { state, hasChangedFiles } };
    const keepWatch = async (): Promise<unknown> => {
      beat(safe, sprint.stage);
      return sprint.stage === "watching" && guard?.follow();
    };
    sprint.heartbeat = setInterval(() => void keepWatch().catch(() => undefined), POLL_MS);
    this.#sprint = sprint;
    return {
      directory: home.root,
      logs: dirname(home.local.place(sprintFile(id, "output.log"))),
      exchange: record.exchange,
      mark: `${lease.mark}/${id}`,
      lifeline: () => agentLifeline(safe),
      outputOf: (criterion) => checkOutput(home, criterion),
    };
  }

  async finish(id: string, run: AgentRun): Promise<Finished> {
    const sprint = this.#sprint;
    if (sprint?.record.sprint !== id) return {};
    const lease = this.#lease;
    const { git } = sprint.record;
    const wasLeftOut = new Set(leftOutPaths(lease));
    const seen: Finished = {};
    const findings =
      sprint.findings ??
      (await this.#guardAndCommit(sprint, () => {
        seen.hasChangedFiles = run.crashed && sprint.before?.hasChangedFiles();
      }));
    const measured = await this.#rollBackIfHarmful(sprint);
    const leftOut = leftOutPaths(lease).filter((path) => !wasLeftOut.has(path));
    findings.push(...(measured.findings ?? []), ...(leftOut.length > 0 ? [{ kind: "left-out", files: leftOut }] : []));
    const range = git?.head ? `${git.head}..HEAD` : "HEAD";
    const listing = ["rev-list", "--reverse", `--max-count=${MOST_COMMITS_RECORDED}`, range, "--"];
    const commits = lease.checkout && git && (await askGit(lease.checkout.top, listing));
    return { ...seen, ...measured, findings, commits: commits ? commits.split("\n") : undefined };
  }

  /** The guards, in order. A new one goes here. */
  async #guardAndCommit(sprint: SprintAtWork, beforeFilesGoBack?: () => void): Promise<Finding[]> {
    const [home, lease] = [this.#home, this.#lease];
    const { record, guard } = sprint;
    const findings: Finding[] = [];
    sprint.stage = "settling";
    beat(lease.safe, sprint.stage);
    await guard?.follow();
    const conflicted = await tidyGit(lease, record);
    if (conflicted.length > 0) findings.push({ kind: "conflict", files: conflicted });
    const wandered = lease.checkout && record.git && returnToBranch(lease.checkout, record.git);
    if (wandered) findings.push({ kind: "branch-moved", detail: wandered });
    if (await guard?.restore()) findings.push({ kind: "ledger-restored" });
    beforeFilesGoBack?.();
    const saveIn = sprintFile(record.sprint, "agent-versions");
    const files = await restoreFiles(home, record.kept, lease.safe, saveIn);
    const saved = relative(home.root, join(home.local.path, saveIn));
    if (files.length > 0) findings.unshift({ kind: "tampered", files, saved });
    beat(lease.safe, sprint.stage);
    return [...findings, ...(await this.#commit(record, "work"))];
  }

  async #commit({ sprint, gap, git }: SprintRecord, verb: "work" | "revert work"): Promise<Finding[]> {
    const { checkout } = this.#lease;
    if (!checkout || !git?.commits) return [];
    checkout.untrackSpared(git.head);
    return commitWork(this.#lease, checkout, sprint, `mission: ${verb} on ${gap} (sprint ${shortId(sprint)})`);
  }

  /** A measurement that condemns a sprint is no report, or what the sprint happened to fix would count as a regression. */
  async #rollBackIfHarmful({ record, before }: SprintAtWork): Promise<Finished> {
    const [home, { checkout }] = [this.#home, this.#lease];
    const tree = record.git?.revertTo;
    if (!checkout || !before || tree === undefined) return {};
    const state = (await this.#context.ledger.state()) as ApprovedState;
    if (state.baseline.id !== before.state.baseline.id) return {};
    const report = await this.measure(state);
    if (!report) {
      const detail = "Its work was not measured, so it was not rolled back.";
      return { interrupted: true, findings: [{ kind: "cut-short", detail }] };
    }
    const { results } = report;
    // Only the sprint's own close may come between. If anything else does, the gate refuses the report.
    if (!harmOf(state, record.gap, results)) return { results, report: { ...report, seen: state.seen + 1 } };
    // Not among the sprint's other files, which are deleted in time: there is no other copy of these.
    const aside = home.local.place(join(SAVED, record.sprint));
    const files = revertTo(checkout, tree, aside);
    const findings = await this.#commit(record, "revert work");
    if (files.length > 0) findings.push({ kind: "set-aside", files, saved: relative(home.root, aside) });
    if (before.hasChangedFiles()) {
      const detail = "Git reverts nothing in a submodule, a nested repository or a file that it is told to overlook.";
      findings.push({ kind: "not-reverted", detail });
    }
    return { results, findings };
  }

  async forget(id: string): Promise<void> {
    const sprint = this.#sprint;
    if (sprint?.record.sprint !== id) return;
    clearInterval(sprint.heartbeat);
    sprint.guard?.end();
    dropRecord(this.#lease.safe, sprint.record);
    forgetOldSprints(this.#home.local);
    this.#sprint = undefined;
  }

  async close(isClean: boolean): Promise<void> {
    const [lease, checkout] = [this.#held, this.#commitsTo];
    clearInterval(this.#sprint?.heartbeat);
    if (!lease) return;
    let isDone = false;
    try {
      if (checkout) {
        commitLedger(lease, checkout, this.#isOneSprint ? "the end of a sprint" : "the end of a run");
        noteLeftovers(lease, checkout);
        if (!this.#isOneSprint) warnOfUncommitted(lease, checkout);
      }
      isDone = isClean && !this.#sprint;
      if (isDone) rmSync(join(lease.safe.path, COPIES), { recursive: true, force: true });
    } finally {
      lease.end(isDone);
    }
  }

  /** A ledger in another store is out of the agent's reach. */
  #ledgerGuard(): LedgerGuard | undefined {
    return this.#home.hasOwnLedger ? new LedgerGuard(this.#home, this.#lease.safe) : undefined;
  }
}

/** A killed run's agent may have removed the mission and its ledger, and then only git's folder knows of them. */
function mayHaveRun({ root, file, hasOwnLedger }: Home): boolean {
  return !hasOwnLedger || existsSync(file.path) || existsSync(join(Checkout.of(root)?.gitDir ?? root, SHARED_FOLDER));
}
