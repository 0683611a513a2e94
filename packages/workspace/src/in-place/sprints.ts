import { lstatSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { freshReport } from "@mission-ledger/core/fresh";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { harmOf } from "@mission-ledger/core/rollback";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { OpenSprint } from "@mission-ledger/core/state";
import { shortId } from "@mission-ledger/core/words";
import type { Finished, Measurement, RunContext, Workspace } from "@mission-ledger/engine/workspace";
import { ifExists, stampOf } from "@mission-ledger/system/files";
import { askGit, git } from "@mission-ledger/system/git";
import { SAVED } from "@mission-ledger/system/local-folder";
import { POLL_MS } from "@mission-ledger/system/pause";
import { globSync } from "tinyglobby";
import { differences, isLog, isMissionRecord, type Listing, listCheckout, listCommit } from "../fingerprint.ts";
import type { Home } from "../home.ts";
import { measure } from "../measure/assess.ts";
import { checkOutput, keepBrokenLog, logFolder } from "../measure/check-log.ts";
import type { RunLease } from "../run-lease.ts";
import { forgetOldSprints, sprintFile } from "../sprint-files.ts";
import type { Commits } from "./commits.ts";
import { keepFiles, restoreFiles } from "./file-guard.ts";
import { branchName, endOperations, removeDeadLock, returnToBranch } from "./git-guard.ts";
import {
  agentLifeline,
  changedAt,
  dropJournal,
  heartbeat,
  type Journal,
  lastHeartbeat,
  type Stage,
  saveJournal,
} from "./journal.ts";
import { LedgerGuard } from "./ledger-guard.ts";
import { revert } from "./rollback.ts";
import { compareWithHead, isThere, noteUncommitted } from "./uncommitted.ts";
import { isOutsideGit, pathsOf } from "./working-tree.ts";

const MOST_COMMITS_RECORDED = 200;

/** A sprint between its `begin`, or its recovery, and its close. */
interface SprintAtWork {
  journal: Journal;
  guard: LedgerGuard | undefined;
  stage: Stage;
  timer?: NodeJS.Timeout;
  /** Absent after a crash. With no `files`, they were HEAD's. `tree` is what a rollback returns to, if there may be one. */
  before?: { state: ApprovedState; files: Listing | undefined; tree: string | undefined };
  /** What the guards found, once they have been applied. */
  findings?: Finding[];
}

/** A run's sprints in the mission's own folder, one at a time. Guards repair what the agent should not have done. */
export class Sprints {
  /** Set if this run is to commit. */
  commits: Commits | undefined;
  readonly #home: Home;
  readonly #context: RunContext;
  readonly #lease: RunLease;
  /** There in any git checkout. */
  readonly #checkout: Commits | undefined;
  #sprint: SprintAtWork | undefined;

  constructor(home: Home, context: RunContext, lease: RunLease, checkout: Commits | undefined) {
    this.#home = home;
    this.#context = context;
    this.#lease = lease;
    this.#checkout = checkout;
  }

  get isOpen(): boolean {
    return this.#sprint !== undefined;
  }

  measure(state: ApprovedState): Promise<Measurement | undefined> {
    const { signal, tell, agents } = this.#context;
    return measure(this.#home, state, { signal, tell, agents, mark: this.#lease.mark });
  }

  /** Takes up the sprint of a killed run, and applies the guards. */
  async resume(journal: Journal, { wasAgentAlive }: { wasAgentAlive: boolean }): Promise<void> {
    const sprint: SprintAtWork = { journal, guard: this.#ledgerGuard(), stage: "settling" };
    this.#sprint = sprint;
    this.#checkout?.tree.ignored.resume(journal.git?.ignored ?? []);
    sprint.findings =
      !wasAgentAlive && (await this.#hasPersonBeenHere(journal)) ? [] : await this.#guardAndCommit(sprint);
    await sprint.guard?.restore();
  }

  /** An open sprint stays in the journal, for the next run. */
  leave(): void {
    clearInterval(this.#sprint?.timer);
  }

  /** Since a run was killed. Then nothing is put back or committed: the pins and `dirty-tree` take it from there. */
  async #hasPersonBeenHere(journal: Journal): Promise<boolean> {
    const [lease, commits] = [this.#lease, this.#checkout];
    const last = lastHeartbeat(lease.safe, journal);
    const isLater = (path: string): boolean => (changedAt(path) ?? 0) > last;
    const isGuardedLater = journal.kept.files.some(([path]) => isLater(join(this.#home.root, path)));
    if (!commits) return isGuardedLater;
    const { tree } = commits;
    const isWorkLater = (path: string): boolean => isLater(join(tree.top, path));
    // These stand for commits and switches.
    const hasMoved = ["HEAD", "logs/HEAD", "reftable/tables.list"].some((name) => isLater(join(tree.gitDir, name)));
    if (!isGuardedLater && !hasMoved && !pathsOf((await tree.pending()).work).some(isWorkLater)) return false;
    // The killed run's ledger must not be put back onto a branch that has nothing to do with it.
    const branch = journal.git?.branch;
    if (
      branch &&
      (await askGit(tree.top, ["rev-parse", "--verify", branch])) &&
      !(await tree.isAncestor(branch, "HEAD"))
    ) {
      const message = `A killed run left a sprint open on ${branchName(branch)}. Run there first, to close it.`;
      throw new RefusalError(problem("sprint-elsewhere", message, `git switch ${branchName(branch)}`));
    }
    await commits.noteLeftovers((path) => !isWorkLater(path));
    return true;
  }

  async begin(state: ApprovedState, { id, gap }: OpenSprint): ReturnType<Workspace["begin"]> {
    const home = this.#home;
    const [lease, commits] = [this.#lease, this.#checkout];
    const [{ safe }, tree] = [lease, commits?.tree];
    // With the ledger committed, an agent's `git stash`, `git reset --hard` or `git commit -a` has nothing of it to take.
    await this.commits?.ledger(`the start of sprint ${shortId(id)}`);
    const guard = this.#ledgerGuard();
    await guard?.begin();
    const [status, position] = await Promise.all([this.commits?.tree.status(), tree?.position()]);
    const ignored = tree && status ? tree.ignored.begin(pathsOf(status.filter(isOutsideGit))) : [];
    // Only a fresh report says how things stood before the sprint. Uncommitted work is part of that.
    const mayRevert = tree && status && state.approval.mission.rollback && freshReport(state);
    if (mayRevert) await tree.stage(await tree.pending(status));
    const before = {
      state,
      files:
        position?.head && status && (await tree?.isClean(status, { afresh: false })) ? undefined : await this.#list(),
      tree: mayRevert ? await git(tree.top, ["write-tree"]) : undefined,
    };
    const journal: Journal = {
      sprint: id,
      gap: gap ?? "",
      kept: keepFiles(home, state, safe),
      exchange: mkdtempSync(join(tmpdir(), "mission-sprint-")),
      git: tree &&
        position && {
          ...position,
          commits: status !== undefined,
          ignored,
          wasMidOperation: (await tree.unfinished()).length > 0,
        },
      startedAt: Date.now(),
    };
    saveJournal(safe, journal);
    const sprint: SprintAtWork = { journal, guard, stage: "watching", before };
    const keepWatch = async (): Promise<unknown> => {
      heartbeat(safe, sprint.stage);
      return sprint.stage === "watching" && guard?.follow();
    };
    sprint.timer = setInterval(() => void keepWatch().catch(() => undefined), POLL_MS);
    this.#sprint = sprint;
    return {
      directory: home.root,
      logs: dirname(home.local.place(sprintFile(id, "output.log"))),
      exchange: journal.exchange,
      mark: `${lease.mark}/${id}`,
      lifeline: () => agentLifeline(safe),
      outputOf: (criterion) => checkOutput(home, criterion),
    };
  }

  async finish(id: string): Promise<Finished> {
    const sprint = this.#sprint;
    if (sprint?.journal.sprint !== id) return {};
    const { journal, before } = sprint;
    const tree = this.#checkout?.tree;
    const guarded = sprint.findings ?? (await this.#guardAndCommit(sprint));
    const { changed, leftOut } = await this.#takeStock(sprint);
    const measured = await this.#rollBackIfHarmful(sprint, changed);
    const findings = [...guarded, ...(measured.findings ?? [])];
    const named = leftOut.filter((path) => tree && isThere(tree.top, path));
    if (named.length > 0) findings.push({ kind: "left-out", files: named });
    const isReview = before?.state.baseline.criteria.some(({ id, review }) => id === journal.gap && review);
    if (isReview && changed.length === 0) findings.push({ kind: "no-change", criteria: [journal.gap] });
    const range = journal.git?.head ? `${journal.git.head}..HEAD` : "HEAD";
    const listing = ["rev-list", "--reverse", `--max-count=${MOST_COMMITS_RECORDED}`, range, "--"];
    const commits = tree && journal.git && (await askGit(tree.top, listing));
    return {
      ...measured,
      findings,
      hasChangedFiles: changed.length > 0,
      commits: commits ? commits.split("\n") : undefined,
    };
  }

  /** The guards, in order. A new one goes here. */
  async #guardAndCommit(sprint: SprintAtWork): Promise<Finding[]> {
    const home = this.#home;
    const [lease, commits] = [this.#lease, this.#checkout];
    const { journal, guard } = sprint;
    const findings: Finding[] = [];
    // Not among the sprint's other files, which are deleted in time: there may be no other copy of these.
    const saveIn = join(SAVED, `${journal.sprint}-agent-versions`);
    const saved = relative(home.root, join(home.local.path, saveIn));
    sprint.stage = "settling";
    heartbeat(lease.safe, sprint.stage);
    await guard?.follow();
    if (commits && journal.git) {
      await removeDeadLock(commits.tree, journal.startedAt);
      // What was in progress before the sprint is a person's.
      const placeFor = (path: string): string => home.local.place(join(saveIn, path));
      const conflicted = journal.git.wasMidOperation ? [] : await endOperations(commits.tree, placeFor);
      if (conflicted.length > 0) findings.push({ kind: "conflict", files: conflicted, saved });
      const wandered = await returnToBranch(commits.tree, journal.git);
      if (wandered) findings.push({ kind: "branch-moved", detail: wandered });
    }
    if (await guard?.restore()) findings.push({ kind: "ledger-restored" });
    const files = await restoreFiles(home, journal.kept, lease.safe, saveIn);
    if (files.length > 0) findings.unshift({ kind: "tampered", files, saved });
    heartbeat(lease.safe, sprint.stage);
    if (!commits || !journal.git?.commits) return findings;
    await commits.holdBackIgnored(journal.git.head);
    return [...findings, ...(await commits.work(`work ${subjectOf(journal)}`, journal.sprint))];
  }

  /** What the sprint changed, and what of that is left out of the commits for the first time. */
  async #takeStock({ journal, before }: SprintAtWork): Promise<{ changed: string[]; leftOut: string[] }> {
    const [lease, commits] = [this.#lease, this.#checkout];
    if (!commits || !journal.git?.commits) {
      const changed = before?.files ? differences(before.files, await this.#list()) : [];
      // `sprint exec` on a dirty tree.
      if (lease.top && before?.state.approval.mission.commit)
        noteUncommitted(lease.top, lease.safe, { leftOut: changed });
      return { changed, leftOut: [] };
    }
    const { tree } = commits;
    const status = commits.status ?? (await tree.status());
    const written = tree.ignored.writtenSince(pathsOf(status.filter(isOutsideGit)), journal.startedAt);
    if (before && !before.files && (await tree.isClean(status, { afresh: true }))) {
      const changed = pathsOf(await tree.staged(journal.git.head)).filter((path) => !isMissionRecord(path));
      return { changed, leftOut: noteUncommitted(tree.top, lease.safe, { owed: [], leftOut: written }) };
    }
    const now = await compareWithHead(tree.top);
    const isRecent = (path: string): boolean => (changedAt(join(tree.top, path)) ?? 0) >= journal.startedAt;
    const changed = before
      ? differences(before.files ?? (await listCommit(tree.top, journal.git.head)), now.files)
      : [...pathsOf((await tree.pending(status)).work), ...[...now.differing].filter(isRecent)];
    return { changed, leftOut: commits.noteOwed(now, changed, written) };
  }

  /** A measurement that condemns a sprint is no report, or what the sprint happened to fix would count as a regression. */
  async #rollBackIfHarmful({ journal, before }: SprintAtWork, changed: string[]): Promise<Finished> {
    const [home, commits] = [this.#home, this.commits];
    if (!commits || before?.tree === undefined) return {};
    const state = (await this.#context.ledger.state()) as ApprovedState;
    if (state.baseline.id !== before.state.baseline.id) return {};
    // Before the checks, while which a person may save a file.
    const changes = await commits.tree.staged(before.tree);
    const report = await this.measure(state);
    if (!report) {
      const detail = "Its work was not measured, so it was not rolled back.";
      return { interrupted: true, findings: [{ kind: "cut-short", detail }] };
    }
    const { results } = report;
    const harm = harmOf(state, journal.gap, results);
    // Only the sprint's own close may come between. If anything else does, the gate refuses the report.
    if (!harm) return { results, report: { ...report, seen: state.seen + 1 } };

    keepBrokenLog(home.local, journal.sprint, harm, logFolder(home, "checks"));
    const aside = home.local.place(join(SAVED, journal.sprint));
    const { paths, setAside } = await revert(commits.tree, before.tree, changes, aside);
    const findings = await commits.work(`revert work ${subjectOf(journal)}`, journal.sprint, paths);
    const now = await compareWithHead(commits.tree.top);
    commits.noteOwed(now, changed);
    const inHead = changed.filter((path) => findings.length > 0 && now.differing.has(path));
    if (inHead.length > 0) {
      const detail = "The files are as they were, but git refused the revert's commit, so HEAD is not.";
      findings.push({ kind: "not-reverted", files: inHead, detail });
    }
    const was = before.files ?? (await listCommit(commits.tree.top, before.tree));
    const remaining = changed.filter((path) => now.files.get(path) !== was.get(path));
    if (remaining.length > 0) {
      const detail = "Git reverts nothing in another repository, or in an assume-unchanged or skip-worktree file.";
      findings.push({ kind: "not-reverted", files: remaining, detail });
    }
    if (setAside.length > 0) findings.push({ kind: "set-aside", files: setAside, saved: relative(home.root, aside) });
    return { results, findings };
  }

  async forget(id: string): Promise<void> {
    const sprint = this.#sprint;
    if (sprint?.journal.sprint !== id) return;
    const [lease, commits] = [this.#lease, this.#checkout];
    clearInterval(sprint.timer);
    sprint.guard?.end();
    dropJournal(lease.safe, sprint.journal);
    commits?.tree.ignored.dropCopies();
    forgetOldSprints(this.#home.local);
    this.#sprint = undefined;
  }

  /** A ledger in another store is out of the agent's reach. */
  #ledgerGuard(): LedgerGuard | undefined {
    return this.#home.hasOwnLedger ? new LedgerGuard(this.#home, this.#lease.safe) : undefined;
  }

  /** Outside git, a file's stamp stands for its content. */
  async #list(): Promise<Listing> {
    const [{ root }, { top }] = [this.#home, this.#lease];
    if (top !== undefined) return listCheckout(top);
    const ignore = ["**/.mission/**", "**/node_modules/**"];
    const paths = globSync("**", { cwd: root, dot: true, followSymbolicLinks: false, ignore });
    const stamp = (path: string): string => stampOf(ifExists(() => lstatSync(join(root, path), { bigint: true })));
    return new Map(paths.filter((path) => !isLog(path)).map((path) => [path, stamp(path)]));
  }
}

function subjectOf({ gap, sprint }: Journal): string {
  return `on ${gap} (sprint ${shortId(sprint)})`;
}
