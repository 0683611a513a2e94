import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, posix, relative, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { RefusalError } from "@mission-ledger/core/problem";
import { harmOf } from "@mission-ledger/core/rollback";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { OpenSprint } from "@mission-ledger/core/state";
import type { AgentRun } from "@mission-ledger/engine/agent";
import type { Finished, Measurement, RunContext, Workspace } from "@mission-ledger/engine/workspace";
import { errorCode } from "@mission-ledger/system/files";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { POLL_MS } from "@mission-ledger/system/pause";
import { maskSecrets } from "@mission-ledger/system/secrets";
import type { Home } from "../home.ts";
import { checkOutput } from "../measure/check-log.ts";
import { forgetOldSprints, sprintFile } from "../sprint-files.ts";
import { requireCommit, setupProblem } from "./cache.ts";
import { commitStaged, lastWords, noteMessage, plainMessage, stage, withMarkers } from "./candidate.ts";
import { copiesOfCarried } from "./carry.ts";
import { PrivateCheckout, type Source } from "./checkout.ts";
import { remove } from "./inventory.ts";
import { type Entry, type Journal, nameOfGap, type PlainMessage, type Work } from "./journal.ts";
import { busyProblem, fastForward } from "./land.ts";
import { lendLedger } from "./ledger.ts";
import { type Measured, Measurer } from "./measuring.ts";
import { tryCommitting } from "./trial.ts";

/** How long a landing waits for the person. */
const PATIENCE_MS = { edit: 30_000, git: 5 * 60_000 };
const RETRY_MS = 4 * POLL_MS;

type Lent = NonNullable<Entry["lent"]>;
type Candidate = NonNullable<Work["candidate"]>;

/** A sprint's five steps: work, commit, measure, decide and land. */
export class Sprints {
  readonly #home: Home;
  readonly #context: RunContext;
  readonly #source: Source;
  readonly #journal: Journal;
  readonly #measurer: Measurer;
  readonly #checkouts = new Map<string, PrivateCheckout>();
  /** By sprint, with the name of the checkout that each has to itself. */
  readonly #open = new Map<string, { entry: Entry; checkout: string | undefined }>();
  #plain: Promise<PlainMessage> | undefined;

  constructor(home: Home, context: RunContext, source: Source, journal: Journal) {
    this.#home = home;
    this.#context = context;
    this.#source = source;
    this.#journal = journal;
    this.#measurer = new Measurer(home, context, source);
  }

  tip(): Promise<string> {
    return requireCommit(this.#source.repository, this.#source.branch);
  }

  /** Throws a `RefusalError` if no sprint could be committed. */
  tryCommitting(state: ApprovedState, checkout = this.#checkout("work-1")): Promise<PlainMessage> {
    this.#plain ??= this.tip().then((tip) => tryCommitting(checkout, state, tip));
    return this.#plain;
  }

  /** Takes over a sprint that an earlier run left. */
  resume(entry: Entry): void {
    this.#open.set(entry.sprint, { entry, checkout: entry.work ? undefined : entry.lent?.checkout });
    this.#journal.write(Object.assign(entry, { pid: process.pid }));
  }

  /** Leaves the open sprints, or one of them, to a later run. */
  leave(sprint?: string): void {
    for (const [id, { entry }] of this.#open)
      if ((sprint ?? id) === id) this.#journal.write(Object.assign(entry, { pid: 0 }));
  }

  exchangeOf(sprint: string): string {
    return join(this.#source.repository.cache, "sprints", sprint);
  }

  async measureTip(
    state: ApprovedState,
    how: { confirm?: boolean; gap?: string | null; only?: string[] },
  ): Promise<Measured | undefined> {
    const measured = await this.#measurer.measureTip(state, {
      ...how,
      commit: await this.tip(),
      logs: this.#checkLogs(),
    });
    if (measured) await this.#showLogs();
    return measured;
  }

  async isMeasured(state: ApprovedState): Promise<boolean> {
    return (await this.#measurer.known(state, await this.tip())) !== undefined;
  }

  // Work

  async begin(state: ApprovedState, { id, gap, goal, ts }: OpenSprint): ReturnType<Workspace["begin"]> {
    const entry: Entry = { sprint: id, gap, goal, pid: process.pid };
    const taken = Array.from(this.#open.values(), ({ checkout }) => checkout);
    let slot = 1;
    while (taken.includes(`work-${slot}`)) slot += 1;
    const checkout = this.#checkout(`work-${slot}`);
    this.#open.set(id, { entry, checkout: checkout.name });
    this.#journal.write(entry);

    const plain = await this.tryCommitting(state, checkout);
    const base = await this.tip();
    const logs = await this.#logsOf(id);
    const found = this.#journal.kept(gap);
    const kept = found?.goal === goal && (await this.#source.repository.commitAt(found.commit)) ? found : undefined;
    const earlier = kept && (await this.#startFrom(checkout, kept.commit, base));
    // The agent must see the failure that only a new checkout showed.
    if (this.#measurer.isAlwaysFresh) checkout.uninstall();
    // If the earlier try broke `setup`, this agent is the one to mend it.
    const failure = await checkout.ready(earlier?.commit ?? base, state.approval.mission, join(logs, "setup.log"));
    this.#context.signal.throwIfAborted();
    if (failure && !earlier) this.#context.warn(setupProblem(failure).message);
    await checkout.lend(base);
    mkdirSync(checkout.directory, { recursive: true });
    if (this.#home.hasOwnLedger) lendLedger(this.#home, checkout.directory);

    const [baseTree = "", tree = ""] = (
      await checkout.git(["rev-parse", ...[base, earlier?.commit ?? base].map((one) => `${one}^{tree}`)])
    ).split("\n");
    const conflicts = [
      ...new Set([...(earlier?.conflicts ?? []), ...withMarkers(checkout.top, kept?.conflicts ?? [])]),
    ];
    entry.lent = { checkout: checkout.name, base, baseTree, tree, conflicts, plain };
    entry.measurement = kept?.measurement;
    this.#journal.write(entry);
    const output = kept?.measurement ? this.#checkLogs(entry) : this.#checkLogs();
    return {
      directory: checkout.directory,
      env: checkout.env,
      logs,
      exchange: this.exchangeOf(id),
      mark: `${this.#source.mark}/${id}`,
      setupMs: Math.max(0, Date.parse(this.#context.now()) - Date.parse(ts)),
      startsFrom: kept && { sprint: kept.sprint, conflicts: this.#fromHome(conflicts) },
      outputOf: (criterion) => {
        const said = checkOutput(this.#home, criterion, output);
        return said && { ...said, path: resolve(this.#home.root, said.path) };
      },
    };
  }

  /** An earlier try's change on top of the tip, as a commit that the person's repository holds. */
  async #startFrom(
    checkout: PrivateCheckout,
    kept: string,
    tip: string,
  ): Promise<{ commit: string; conflicts: string[] }> {
    if ((await this.#source.repository.commitAt(`${kept}^`)) === tip) return { commit: kept, conflicts: [] };
    const { tree, conflicts } = await checkout.replay(kept, tip);
    return {
      commit: await this.#park(checkout, tree, tip, `checkouts/${checkout.name}`, "Start from an earlier try"),
      conflicts,
    };
  }

  async collect(id: string, run: AgentRun): Promise<void> {
    const open = this.#open.get(id);
    if (!open?.entry.lent || open.entry.work) return;
    this.#journal.write(Object.assign(open.entry, { run }));
    open.entry.work = await this.#commit(open.entry, open.entry.lent, run);
    this.#journal.write(open.entry);
    open.checkout = undefined;
  }

  async finish(id: string, run: AgentRun): Promise<Finished> {
    const entry = this.#open.get(id)?.entry;
    if (!entry?.work || !entry.lent) return { landed: false };
    const { candidate, hasChangedFiles, isEmpty } = entry.work;
    const finished = candidate?.mayLand ? await this.#land(entry, candidate) : await this.#withoutLanding(entry, run);
    if (finished.waiting) {
      this.leave(id);
      return finished;
    }
    const findings = [...(finished.findings ?? []), ...(entry.findings ?? [])];
    // A key that has locked itself would refuse every sprint from here on.
    if (findings.some(({ kind }) => kind === "commit-refused")) this.#plain = undefined;
    if (finished.landed || isEmpty) this.#journal.keep(entry.gap, undefined);
    else if (candidate) {
      const { sprint, goal, measurement, lent } = entry;
      this.#journal.keep(entry.gap, { sprint, goal, commit: candidate.commit, conflicts: lent.conflicts, measurement });
    }
    return { landed: false, ...finished, findings, hasChangedFiles, candidate: candidate?.commit, usage: entry.usage };
  }

  async forget(id: string): Promise<void> {
    this.#open.delete(id);
    this.#journal.forget(id);
    remove(this.exchangeOf(id));
    forgetOldSprints(await this.#local());
  }

  // Commit

  async #commit(entry: Entry, lent: Lent, run: AgentRun): Promise<Work> {
    try {
      return await this.#makeCandidate(entry, lent, run);
    } catch (error) {
      // An agent can leave files that git won't take, and the next run would only fail on them again.
      if (errorCode(error) !== "EGIT" || this.#context.signal.aborted) throw error;
      this.#note(entry, { kind: "commit-refused", detail: lastWords((error as Error).message) });
      return { hasChangedFiles: true };
    }
  }

  async #makeCandidate(entry: Entry, lent: Lent, run: AgentRun): Promise<Work> {
    const { base, plain } = lent;
    const checkout = this.#checkout(lent.checkout);
    const state = await this.#state();
    const { mission } = state.approval;
    const reclaimed = await checkout.reclaim(base, mission);
    if (!reclaimed) return { hasChangedFiles: false };
    const logs = await this.#logsOf(entry.sprint);
    const guard = { base, baseline: state.baseline, saveIn: join(logs, "agent-versions") };
    const noteTampered = (files: string[]): void =>
      this.#note(
        entry,
        files.length > 0 && {
          kind: "tampered",
          files: this.#fromHome(files),
          saved: relative(this.#home.root, guard.saveIn),
        },
      );

    const staged = await stage(checkout, guard, { takesNewFiles: true, ...reclaimed });
    noteTampered(staged.tampered);
    this.#note(entry, staged.leftOut.length > 0 && { kind: "left-out", files: this.#fromHome(staged.leftOut) });
    const hasChangedFiles = staged.tree !== lent.tree || staged.tampered.length > 0;
    if (staged.tree === lent.baseTree) return { hasChangedFiles, isEmpty: true };
    const copies = await copiesOfCarried(checkout.top, base, staged.changed, checkout.carried);
    this.#note(entry, copies.length > 0 && { kind: "carried", files: this.#fromHome(copies) });
    if (copies.length > 0) return { hasChangedFiles };

    const ref = `candidates/${entry.sprint}`;
    const about = { gap: entry.gap ?? "the mission", sprint: entry.sprint, note: run.note };
    const messages = [
      noteMessage(mission.commitMessage ?? "{summary}", about) ?? [],
      plainMessage(plain.template, about),
      plain.text,
    ].flat();
    const park = async (tree: string): Promise<Work> => {
      const commit = await this.#park(checkout, tree, base, ref, messages[0] ?? "");
      return { hasChangedFiles, candidate: { commit, base, mayLand: false } };
    };
    const neverWorked = !hasChangedFiles && (run.crashed || run.outcome === "aborted" || run.retryAt !== undefined);
    if (neverWorked) return { hasChangedFiles };
    if (run.interrupted || !isOpen(state, entry)) return park(staged.tree);
    const unresolved = withMarkers(checkout.top, lent.conflicts);
    this.#note(
      entry,
      unresolved.length > 0 && {
        kind: "conflict",
        files: this.#fromHome(unresolved),
        detail: "Conflict markers are still there",
      },
    );
    if (unresolved.length > 0) return park(staged.tree);

    const made = await commitStaged(checkout, guard, staged.tree, [...new Set(messages)]);
    noteTampered(made.tampered);
    if (made.tree === lent.baseTree) return { hasChangedFiles, isEmpty: true };
    if ("refusal" in made) {
      const log = join(logs, "commit.log");
      mkdirSync(logs, { recursive: true });
      writeFileSync(log, maskSecrets(made.refusal));
      const finding = {
        kind: "commit-refused",
        detail: lastWords(made.refusal),
        files: this.#fromHome(staged.changed),
        saved: relative(this.#home.root, log),
      };
      this.#note(entry, !this.#context.signal.aborted && finding);
      return park(made.tree);
    }
    await checkout.sendHome(ref, made.commit);
    return { hasChangedFiles, candidate: { commit: made.commit, base, mayLand: true } };
  }

  /** A commit that will never land needs no hook and no signature. */
  async #park(checkout: PrivateCheckout, tree: string, parent: string, ref: string, message: string): Promise<string> {
    const commit = await checkout.git(["commit-tree", "--no-gpg-sign", "-p", parent, tree], { input: message });
    await checkout.sendHome(ref, commit);
    return commit;
  }

  /** Journalled at once, since putting a file back also removes the evidence. */
  #note(entry: Entry, finding: Finding | false): void {
    if (!finding || entry.findings?.some(({ kind }) => kind === finding.kind)) return;
    entry.findings = [...(entry.findings ?? []), finding];
    this.#journal.write(entry);
  }

  // Measure, decide and land

  /** The tip's known measurement serves again, unless this sprint gives a reason to doubt it. */
  async #withoutLanding(entry: Entry, run: AgentRun): Promise<Finished> {
    const state = await this.#state();
    const known = await this.#measurer.known(state, await this.tip());
    const { gap, work } = entry;
    if (work?.candidate && this.#context.signal.aborted) return { interrupted: true, report: known };
    const hasTried = !run.interrupted && !run.crashed && run.outcome !== "aborted" && run.retryAt === undefined;
    if (!work?.isEmpty || !hasTried || !isOpen(state, entry) || gap === null) return { report: known };
    const findings = entry.findings?.length ? [] : [{ kind: "no-change" }];
    const isJudged = state.baseline.criteria.some(({ id, judge }) => id === gap && judge !== undefined);
    // A regression may have been a flake, and what a judge looks for may have been there all along.
    if (!isJudged) return { findings, report: state.passed.includes(gap) ? undefined : known };
    const request = { commit: await this.tip(), logs: this.#checkLogs(), gap, only: known && [gap] };
    const judged = (await this.#measurer.measure(state, request))?.measurement;
    await this.#showLogs();
    return {
      findings,
      report: judged && { ...judged, results: overlaid(known?.results ?? judged.results, judged.results) },
    };
  }

  async #land(entry: Entry, candidate: Candidate): Promise<Finished> {
    const { repository, branch, mark = "" } = this.#source;
    const { signal } = this.#context;
    let waitingSince: number | undefined;
    for (;;) {
      let state = await this.#state();
      const tip = await this.tip();
      if (entry.isLanding && (tip === candidate.commit || (await repository.isAncestor(candidate.commit, tip))))
        return this.#landed(entry, candidate, state);
      if (!isOpen(state, entry)) return {};

      const known = await this.#measurer.known(state, tip);
      if (!known) {
        // No candidate is blamed for a commit of the person's.
        const measured = await this.measureTip(state, {});
        if (!measured) return { interrupted: true };
        await this.#record({ ...measured.measurement, seen: state.seen });
        continue;
      }
      if (candidate.base !== tip) {
        waitingSince = undefined;
        const failure = await this.#moveOnto(entry, candidate, tip);
        if (failure) return { findings: [failure], report: known };
      }
      const measured = await this.#measureCandidate(entry, candidate, state, known);
      if (!measured) return { interrupted: true, report: known };
      if (measured.setupFailure)
        return { findings: [await this.#savedAtHome(entry, measured.setupFailure)], report: known };
      const { results, changedPins = [] } = measured.measurement;
      const files = changedPins.filter((path) => !known.changedPins?.includes(path));
      if (files.length > 0) return { results, findings: [{ kind: "tampered", files }], report: known };
      const { id: reported } = state.report ?? {};
      state = await this.#state();
      if (state.baseline.id !== measured.measurement.baseline || state.report?.id !== reported || !isOpen(state, entry))
        continue;
      if (harmOf(state, entry.gap, results)) return { results, report: known };

      this.#journal.write(Object.assign(entry, { isLanding: true }));
      if ((await this.tip()) !== tip) continue;
      const obstacle = await fastForward(repository, this.#journal.folder, {
        branch,
        from: tip,
        to: candidate.commit,
        mark,
      });
      if (!obstacle) continue;
      waitingSince ??= Date.now();
      if ((await this.tip()) !== tip) continue;
      const isOut = Date.now() - waitingSince >= PATIENCE_MS[obstacle.isGitBusy ? "git" : "edit"];
      if (isOut || signal.aborted) return { waiting: busyProblem(obstacle) };
      if (Date.now() - waitingSince >= RETRY_MS) this.#context.warn(`A sprint is waiting to land. ${obstacle.reason}`);
      await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  async #landed(entry: Entry, { commit }: Candidate, state: ApprovedState): Promise<Finished> {
    const { measurement } = entry;
    const finished = { landed: true, commits: [commit] };
    await this.#source.repository.release(`candidates/${entry.sprint}`);
    if (measurement?.baseline !== state.baseline.id) return finished;
    if (existsSync(this.#checkLogs(entry))) cpSync(this.#checkLogs(entry), this.#checkLogs(), { recursive: true });
    await this.#showLogs();
    return { ...finished, results: measurement.results, report: { ...measurement, commit } };
  }

  /** Puts the candidate's own change on the tip, and signs it again. */
  async #moveOnto(entry: Entry, candidate: Candidate, tip: string): Promise<Finding | undefined> {
    const { checkout } = this.#measurer;
    const { tree, conflicts } = await checkout.replay(candidate.commit, tip);
    if (conflicts.length > 0) return { kind: "conflict", files: this.#fromHome(conflicts) };
    if (tree === (await checkout.git(["rev-parse", `${tip}^{tree}`])))
      return { kind: "no-change", detail: "The branch already holds its work" };
    const message = await checkout.git(["log", "-1", "--no-show-signature", "--format=%B", candidate.commit]);
    const { ok, out, error } = await checkout.commitTree(tree, tip, message, { signed: true });
    if (!ok) return { kind: "commit-refused", detail: lastWords(error) };
    await checkout.sendHome(`candidates/${entry.sprint}`, out.trim());
    Object.assign(candidate, { commit: out.trim(), base: tip });
    this.#journal.write(Object.assign(entry, { isLanding: false }));
    return undefined;
  }

  /** The same files are never measured twice, though the ledger's commit or a crash came between. */
  async #measureCandidate(
    entry: Entry,
    { commit, base }: Candidate,
    state: ApprovedState,
    known: Measurement,
  ): Promise<Measured | undefined> {
    const tree = await this.#source.repository.fingerprint(commit, state.approval.mission);
    const earlier = entry.measurement;
    if (earlier && earlier.tree === tree && earlier.baseline === known.baseline)
      return { measurement: earlier, setupFailure: undefined };
    entry.measurement = undefined;
    const isFresh = entry.findings?.some(({ kind }) => kind === "tampered");
    const request = { commit, tip: base, gap: entry.gap, logs: this.#checkLogs(entry), isFresh };
    const first = await this.#measurer.measure(state, request);
    if (!first || first.setupFailure) return first;
    const { usage, ...measurement } = first.measurement;
    entry.usage = added(entry.usage, usage);
    const doubted = harmOf(state, entry.gap, measurement.results)?.criteria;
    if (doubted) {
      const second = await this.#measurer.measure(state, { ...request, only: doubted });
      if (!second || second.setupFailure) return second;
      const readings = second.measurement.results.map((one) => (one.passed ? { ...one, flaky: true } : one));
      measurement.results = overlaid(measurement.results, readings);
    }
    this.#journal.write(Object.assign(entry, { measurement }));
    return { measurement, setupFailure: undefined };
  }

  /** A refusal means that the mission moved on meanwhile, and the caller looks again. */
  async #record(measurement: Measurement): Promise<void> {
    await this.#context.execute(measurement).catch((error: unknown) => {
      if (!(error instanceof RefusalError) || error.problems[0]?.code !== "state-stale") throw error;
    });
  }

  // Places

  #state(): Promise<ApprovedState> {
    return this.#context.ledger.state() as Promise<ApprovedState>;
  }

  #checkout(name: string): PrivateCheckout {
    const checkout = this.#checkouts.get(name) ?? new PrivateCheckout(this.#source, name);
    this.#checkouts.set(name, checkout);
    return checkout;
  }

  /** Findings name files as the mission does, from its own folder. */
  #fromHome(paths: string[]): string[] {
    return paths.map((path) => posix.relative(`/${this.#source.repository.prefix}`, `/${path}`));
  }

  /** The output of the tip's checks, or of those on the newest try at a sprint's gap. */
  #checkLogs(entry?: Entry): string {
    const folder = join(this.#source.repository.cache, "checks", entry ? `gap-${nameOfGap(entry.gap)}` : "tip");
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** The ledger is shared, so it names no path of this machine's. */
  async #savedAtHome({ sprint }: Entry, finding: Finding): Promise<Finding> {
    const log = join(await this.#logsOf(sprint), "setup.log");
    cpSync(finding.saved ?? "", log);
    return { ...finding, saved: relative(this.#home.root, log) };
  }

  /** The views read the tip's at home. */
  async #showLogs(): Promise<void> {
    cpSync(this.#checkLogs(), (await this.#local()).place("checks"), { recursive: true });
  }

  async #logsOf(sprint: string): Promise<string> {
    return dirname((await this.#local()).place(sprintFile(sprint, "output.log")));
  }

  /** Off its branch, a run writes nothing in the working tree. */
  async #local(): Promise<LocalFolder> {
    const { repository, branch } = this.#source;
    const isAtHome = (await repository.currentBranch()) === branch;
    return isAtHome ? this.#home.local : new LocalFolder(join(this.#journal.folder.path, "logs"));
  }
}

function isOpen({ sprints }: ApprovedState, { sprint }: Entry): boolean {
  return sprints.some(({ id }) => id === sprint);
}

function overlaid(readings: Reading[], newer: Reading[]): Reading[] {
  return readings.map((reading) => newer.find(({ criterion }) => criterion === reading.criterion) ?? reading);
}

function added(one: Usage | undefined, other: Usage | undefined): Usage | undefined {
  if (!one || !other) return one ?? other;
  const sum = (key: keyof Usage): number | undefined =>
    one[key] === undefined ? other[key] : one[key] + (other[key] ?? 0);
  return { usd: sum("usd"), tokens: sum("tokens") };
}
