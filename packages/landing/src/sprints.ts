import { closeSync, existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { totalUsage } from "@mission-ledger/core/budget";
import { toTakeBack } from "@mission-ledger/core/proposals";
import { harmOf } from "@mission-ledger/core/rollback";
import type { Failures } from "@mission-ledger/core/schema/events";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { OpenSprint } from "@mission-ledger/core/state";
import type { AgentRun } from "@mission-ledger/engine/agent";
import { cutShort, hasFinished } from "@mission-ledger/engine/agent-result";
import type { Begun, Finished, Measurement, Retried } from "@mission-ledger/engine/workspace";
import { measuringTops, setupProblem } from "@mission-ledger/git/checkouts/cache";
import { PrivateCheckout } from "@mission-ledger/git/checkouts/checkout";
import { isSandboxed } from "@mission-ledger/git/checkouts/mission-sandbox";
import { addHostFiles, findHostFiles } from "@mission-ledger/git/checkouts/origin";
import { treeOf } from "@mission-ledger/git/trees";
import { logPath, outputIn } from "@mission-ledger/measure/check-log";
import { isLocked, tryLock } from "@mission-ledger/system/lock";
import { together } from "@mission-ledger/system/pause";
import { isOutOfSpace } from "@mission-ledger/system/room";
import { folderIn, remove } from "@mission-ledger/system/untrusted";
import { withMarkers } from "./candidate.ts";
import { collectWork, park } from "./collect.ts";
import { fullDisk, requireRoom } from "./full-disk.ts";
import type { Entry, Kept, PlainMessage, Work } from "./journal.ts";
import { MergeQueue } from "./merge-queue.ts";
import { retry } from "./retry.ts";
import { isOpen, type Run } from "./run.ts";
import { withHookAnswer } from "./skipped-hook.ts";
import { SprintCommits } from "./sprint-commits.ts";
import { forgetOldSprints } from "./sprint-files.ts";
import { undoingOf } from "./take-back.ts";
import { tryCommitting } from "./trial.ts";

// A sprint has four stages, and the journal records each before the next begins. `begin` readies a checkout at the
// tip, with the gap's last try on top if one was kept. `collect` makes a commit of what the agent left, which frees
// the checkout. `finish` hands that to the merge queue, and keeps it for the next try if it doesn't land. `forget`
// clears up, once the close is in the ledger.

/** The open sprints of a run: each from its checkout, through its commit and the merge queue, to what is kept of it. */
export class Sprints {
  readonly queue: MergeQueue;
  readonly #run: Run;
  readonly #checkouts = new Map<string, PrivateCheckout>();
  /** By sprint, with the name of the checkout that each has to itself. */
  readonly #open = new Map<string, { entry: Entry; checkout: string | undefined }>();
  readonly #commits: SprintCommits;
  /** Whether what lands goes to a remote. */
  readonly #pushes: boolean;
  #plain: Promise<PlainMessage> | undefined;

  constructor(run: Run, { pushes }: { pushes: boolean }) {
    this.#run = run;
    this.#pushes = pushes;
    this.queue = new MergeQueue(run);
    this.#commits = new SprintCommits(run);
  }

  /** Throws a `RefusalError` if no sprint could be committed. */
  tryCommitting(state: ApprovedState, checkout = this.#freeCheckout()): Promise<PlainMessage> {
    this.#plain ??= this.#run.tip().then((tip) => tryCommitting(checkout, state, tip, { pushes: this.#pushes }));
    return this.#plain.catch((error: unknown) => {
      // The environment may come back.
      this.#plain = undefined;
      throw error;
    });
  }

  retry(state: ApprovedState, suspects: Failures): Promise<Retried | undefined> {
    return retry(this.#run, this.queue.measurer, state, suspects);
  }

  withHookAnswer(state: ApprovedState, measurement: Measurement): Promise<Measurement | undefined> {
    return withHookAnswer(this.#run, state, measurement);
  }

  /** Forgets what was measured of a sprint that stays open. */
  hold(sprint: string): void {
    const entry = this.#open.get(sprint)?.entry;
    if (entry) this.#run.journal.write(Object.assign(entry, { measurement: undefined, pays: undefined }));
  }

  /** Takes over a sprint that an earlier run left. */
  resume(entry: Entry): void {
    this.#open.set(entry.sprint, { entry, checkout: entry.work ? undefined : entry.lent?.checkout });
    this.#run.journal.write(Object.assign(entry, { isLeft: false }));
  }

  has(sprint: string): boolean {
    return this.#open.has(sprint);
  }

  /** Leaves the open sprints, or one of them, to a later run. */
  leave(sprint?: string): void {
    for (const [id, { entry }] of this.#open)
      if ((sprint ?? id) === id) this.#run.journal.write(Object.assign(entry, { isLeft: true }));
  }

  exchangeOf(sprint: string): string {
    return join(this.#run.source.repository.cache, "sprints", sprint);
  }

  async begin(state: ApprovedState, { id, gap, goal, ts }: OpenSprint): Promise<Begun & { directory: string }> {
    const entry: Entry = {
      sprint: id,
      gap,
      goal,
      terms: `${state.approval.id} ${state.baseline.id}`,
    };
    const checkout = this.#freeCheckout();
    this.#open.set(id, { entry, checkout: checkout.name });
    this.#run.journal.write(entry);

    const plain = await this.tryCommitting(state, checkout);
    const base = await this.#run.tip();
    const logs = await this.#run.logsOf(id);
    const kept = await this.#startingPoint(state, entry);
    entry.proposal = kept?.proposal;
    const earlier = kept && (await this.#startFrom(checkout, kept.commit, base));
    // The agent must see the failure that only a new checkout showed.
    if (this.queue.isAlwaysFresh) checkout.uninstall();
    const history = await this.#commits.upTo(base, earlier?.commit);
    const [failure, hostFiles] = await together([
      // If the earlier try broke `setup`, this agent is the one to mend it.
      checkout.ready(earlier?.commit ?? base, state.approval.mission, join(logs, "setup.log")),
      findHostFiles(this.#run.source.repository, history),
    ]);
    this.#run.context.signal.throwIfAborted();
    requireRoom(this.#run.source.repository, failure?.detail);
    if (failure && !earlier) this.#run.context.warn(setupProblem(failure).message);
    await checkout.lend(base);
    folderIn(checkout.top, this.#run.source.repository.prefix);

    const baseTree = await treeOf(this.#run.source.repository, base);
    const tree = await treeOf(this.#run.source.repository, earlier?.commit ?? base);
    const conflicts = [
      ...new Set([...(earlier?.conflicts ?? []), ...withMarkers(checkout.top, kept?.conflicts ?? [])]),
    ];
    const origin = await addHostFiles(checkout, hostFiles);
    entry.lent = {
      checkout: checkout.name,
      base,
      baseTree,
      tree,
      conflicts,
      plain,
      sandbox: checkout.sandbox !== undefined,
    };
    entry.measurement = kept?.measurement;
    this.#run.journal.write(entry);
    const output = kept?.measurement ? this.#run.checkLogs(entry) : this.#run.checkLogs();
    const measured = measuringTops(this.#run.source.repository);
    return {
      directory: checkout.directory,
      env: checkout.env,
      origin,
      // The brief names the logs of the checks.
      sandbox: checkout.sandbox?.with({ read: [output] }),
      logs,
      exchange: this.exchangeOf(id),
      mark: `${this.#run.source.mark}/${id}`,
      setupMs: Math.max(0, Date.parse(this.#run.context.now()) - Date.parse(ts)),
      startsFrom: kept && { sprint: kept.sprint, conflicts: this.#run.fromHome(conflicts) },
      outputOf: ({ id, count }) =>
        outputIn(logPath(output, id), {
          reworded: (text) => text.replace(measured, () => checkout.sandbox?.pathInside(checkout.top) ?? checkout.top),
          count,
        }),
      setupFailed: failure !== undefined,
      finished: conflicts.length === 0 ? kept?.unmeasured : undefined,
      spent: (spent) => {
        if (!entry.run) unlessDiskIsFull(() => this.#run.journal.write(Object.assign(entry, { spent })));
      },
      windsDown: (ended) => this.#holdUntil(ended, checkout.name, id),
    };
  }

  /** The try that is kept. For a sprint that must take back a proposal, that is at first git's own try, with its conflicts. */
  async #startingPoint(state: ApprovedState, entry: Entry): Promise<Kept | undefined> {
    const [kept, rejected] = [await this.#keptFor(entry), toTakeBack(state, entry.gap)];
    if (!rejected) return kept?.takesBack === undefined ? kept : undefined;
    const { sprint } = rejected;
    const { commit, files } = await undoingOf(this.#run, rejected);
    entry.takesBack = { sprint, files };
    if (kept?.takesBack === sprint) return kept;
    return commit ? { sprint, goal: entry.goal, commit, conflicts: [], measurement: undefined } : undefined;
  }

  /** A goal that a rule ended takes its tries with it, but for one that awaits a gain. One that an approval or a new baseline ended does not. */
  async #keptFor({ gap, goal, terms }: Entry): Promise<Kept | undefined> {
    const newest = this.#run.journal.kept(gap);
    const isWanted = newest && (newest.goal === goal || (newest.terms ?? terms) !== terms);
    const kept = isWanted ? newest : awaitingGain(newest);
    return kept && (await this.#run.source.repository.commitAt(kept.commit)) ? kept : undefined;
  }

  #freeCheckout(): PrivateCheckout {
    const taken = Array.from(this.#open.values(), ({ checkout }) => checkout);
    let slot = 1;
    while (taken.includes(`work-${slot}`) || this.#isHeld(`work-${slot}`)) slot += 1;
    return this.#checkout(`work-${slot}`);
  }

  /** A function can't be killed, and may yet write in its checkout. A lock keeps later runs out of there too. */
  #holdUntil(ended: Promise<Usage>, checkout: string, sprint: string): void {
    let lock: number | undefined;
    unlessDiskIsFull(() => {
      mkdirSync(dirname(this.#lockOf(checkout)), { recursive: true });
      lock = tryLock(this.#lockOf(checkout));
    });
    void ended.then((usage) => {
      if (lock !== undefined) closeSync(lock);
      unlessDiskIsFull(() => this.#run.journal.owe(`${sprint}-late`, usage));
    });
  }

  #isHeld(checkout: string): boolean {
    return existsSync(this.#lockOf(checkout)) && isLocked(this.#lockOf(checkout));
  }

  #lockOf(checkout: string): string {
    return join(this.#run.source.repository.cache, "held", checkout);
  }

  /** An earlier try's change on top of the tip, as a commit that the person's repository holds. */
  async #startFrom(
    checkout: PrivateCheckout,
    kept: string,
    tip: string,
  ): Promise<{ commit: string; conflicts: string[] }> {
    if ((await this.#run.source.repository.commitAt(`${kept}^`)) === tip) return { commit: kept, conflicts: [] };
    const { tree, conflicts } = await checkout.replay(kept, tip);
    return {
      commit: await park(checkout, tree, tip, `checkouts/${checkout.name}`, "Start from an earlier try"),
      conflicts,
    };
  }

  async collect(id: string, given: AgentRun): Promise<void> {
    const open = this.#open.get(id);
    if (!open?.entry.lent || open.entry.work) return;
    const { entry } = open;
    const [lent, checkout] = [open.entry.lent, this.#checkout(open.entry.lent.checkout)];
    const { journal, source, context } = this.#run;
    const hasFailed = given.crashed || given.outcome === "aborted";
    // This gives up the reserve, so that there is room for what follows.
    let full = fullDisk(source.repository, hasFailed ? JSON.stringify([given.findings, given.note]) : "");
    const run = full && hasFailed ? { ...given, crashed: false, ...cutShort("The disk was full.") } : given;
    // An earlier run may have been cut off in this same commit.
    const findings = entry.findings?.filter(({ kind }) => kind !== "commit-refused" && kind !== "hook-skipped") ?? [];
    journal.write(Object.assign(entry, { run, findings }));
    // An agent that is winding down may end at any moment, having written more.
    const isHeld = this.#isHeld(checkout.name);

    const work = await collectWork(this.#run, checkout, entry, lent, run);
    const refusal = entry.findings?.find(({ kind }) => kind === "commit-refused");
    if (refusal) full ??= fullDisk(source.repository, refusal.detail);
    const isCutOff = context.signal.aborted && !run.interrupted && work.candidate?.mayLand === false;
    if (isCutOff || (full && refusal)) entry.parked = work.candidate ? work : (entry.parked ?? work);
    else {
      entry.work = isNothing(work) ? (entry.parked ?? work) : work;
      open.checkout = undefined;
    }
    journal.write(entry);
    if (full) throw full;
    if (entry.work?.candidate?.mayLand && !isHeld) checkout.settleAt(entry.work.candidate.commit);
  }

  async finish(id: string, run: AgentRun): Promise<Finished> {
    const entry = this.#open.get(id)?.entry;
    const sandbox = entry?.lent?.sandbox ?? isSandboxed((await this.#run.state()).approval.mission);
    if (!entry?.lent) return { landed: false, sandbox };
    if (!entry.work) return { interrupted: true, sandbox };
    const { journal } = this.#run;
    const { candidate, hasChangedFiles, isEmpty } = entry.work;
    const finished = candidate?.mayLand
      ? await this.queue.land(entry, candidate)
      : await this.queue.withoutLanding(entry, run);
    this.#commits.add(finished.commits);
    if (finished.waiting) this.leave(id);
    if (finished.waiting || (finished.interrupted && !run.interrupted)) return finished;

    const state = await this.#run.state();
    const findings = [...(finished.findings ?? []), ...(entry.findings ?? [])];
    // A key that has locked itself would refuse every sprint from here on.
    if (findings.some(({ kind }) => kind === "commit-refused")) this.#plain = undefined;
    // The hook that refused the tip has accepted this, so it may be mended.
    if (finished.landed && entry.lent.plain.maySkipHook && !findings.some(({ kind }) => kind === "hook-skipped"))
      this.#plain = undefined;
    const harm = finished.results && harmOf(state, entry.gap, finished.results)?.kind;
    const fallback = awaitingGain(journal.kept(entry.gap));
    if (finished.landed || isEmpty) journal.keep(entry.gap, undefined);
    else if (harm === "worse") journal.keep(entry.gap, fallback);
    else if (candidate) {
      const { sprint, goal, terms, measurement, lent } = entry;
      const wasAborted = state.attempts.some((one) => one.sprint === id && one.outcome === "aborted");
      const isUnmeasured = hasFinished(run) && (wasAborted || candidate.commit === entry.parked?.candidate?.commit);
      const unmeasured = isUnmeasured ? { ...run, usd: undefined, tokens: undefined } : undefined;
      journal.keep(entry.gap, {
        sprint,
        goal,
        terms,
        unmeasured,
        // A reason that the judge has refused serves no other sprint.
        proposal: finished.checks?.verdict ? undefined : entry.proposal,
        takesBack: entry.takesBack?.sprint,
        ...(harm === "no-gain" ? { awaitsGain: true } : { fallback }),
        commit: candidate.commit,
        conflicts: lent.conflicts,
        measurement,
      });
    }

    const owed = isOpen(state, entry) ? journal.owed() : undefined;
    if (owed) journal.write(Object.assign(entry, { pays: [...owed.keys()] }));
    // A worker that took the sprint over has recorded its cost.
    else if (!state.attempts.some((one) => one.sprint === id && one.candidate))
      journal.owe(id, totalUsage([run, entry.usage]));
    const usage = totalUsage([entry.usage, ...(owed?.values() ?? [])]);
    return { landed: false, ...finished, findings, hasChangedFiles, candidate: candidate?.commit, usage, sandbox };
  }

  async forget(id: string): Promise<void> {
    this.#open.delete(id);
    this.#run.journal.forget(id);
    remove(this.exchangeOf(id));
    forgetOldSprints(await this.#run.local());
  }

  #checkout(name: string): PrivateCheckout {
    const checkout = this.#checkouts.get(name) ?? new PrivateCheckout(this.#run.source, name, { isForAgent: true });
    this.#checkouts.set(name, checkout);
    return checkout;
  }
}

function awaitingGain(kept: Kept | undefined): Kept | undefined {
  return kept?.awaitsGain ? kept : kept?.fallback;
}

/** What is collected from a checkout that is gone. */
function isNothing({ candidate, isEmpty, hasChangedFiles }: Work): boolean {
  return !candidate && !isEmpty && !hasChangedFiles;
}

/** For a write that an agent's own code sets off, where an error would reach nobody. The run finds the disk full by itself. */
function unlessDiskIsFull(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (!isOutOfSpace(error)) throw error;
  }
}
