import { cpSync, existsSync } from "node:fs";
import { join, relative } from "node:path";
import { type ApprovedState, policyOf } from "@mission-ledger/core/approval";
import { totalUsage } from "@mission-ledger/core/budget";
import { kindOf } from "@mission-ledger/core/method";
import type { Occasion } from "@mission-ledger/core/occasion";
import { toCompareAfresh } from "@mission-ledger/core/rollback";
import { harmWith, rulingOn, type Submitted } from "@mission-ledger/core/ruling";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Finding } from "@mission-ledger/core/schema/finding";
import { hasPassed } from "@mission-ledger/core/state";
import { isFinalReview } from "@mission-ledger/core/votes";
import type { AgentRun } from "@mission-ledger/engine/agent";
import { hasFinished } from "@mission-ledger/engine/agent-result";
import type { Finished, Measurement } from "@mission-ledger/engine/workspace";
import { committedFiles } from "@mission-ledger/git/committed-files";
import { treeOf } from "@mission-ledger/git/trees";
import type { GitResult } from "@mission-ledger/system/git";
import { lastWords } from "@mission-ledger/system/output";
import { networkAdvice } from "@mission-ledger/system/sandbox";
import { maskFields } from "@mission-ledger/system/secrets";
import { BranchMover } from "./branch-mover.ts";
import { CheckReviewer } from "./check-review.ts";
import { requireRoom } from "./full-disk.ts";
import type { Candidate, Entry } from "./journal.ts";
import { withMeasuredEffect } from "./measured-trailer.ts";
import { type Measured, Measurer } from "./measuring.ts";
import { isOpen, type Run } from "./run.ts";
import { keepBrokenLog } from "./sprint-files.ts";
import { takeBackRejected } from "./take-back.ts";

// One candidate at a time goes through these steps. The tip is measured, unless the newest report is of its files. The
// candidate is put on the tip, and measured. The guards say what it does to the checks. Core's rules then keep it
// aside, have the judge asked, or let it land, and the branch is moved to it.
//
// The person may commit or approve at any moment. So if the tip, the baseline or the report has changed along the way,
// it starts again from the top. The journal holds what each step found, and the same files are not measured twice.

/** Measures candidates on the tip, has core's rule decide, and lands them. No two of its calls overlap. */
export class MergeQueue {
  readonly #run: Run;
  readonly #measurer: Measurer;
  readonly #reviewer: CheckReviewer;

  constructor(run: Run) {
    this.#run = run;
    this.#measurer = new Measurer(run.context, run.source);
    this.#reviewer = new CheckReviewer(run, this.#measurer);
  }

  get measurer(): Measurer {
    return this.#measurer;
  }

  /** Whether a new checkout has failed where a reused one passed. */
  get isAlwaysFresh(): boolean {
    return this.#measurer.isAlwaysFresh;
  }

  async measureTip(state: ApprovedState, how: Pick<Occasion, "confirm" | "final">): Promise<Measured | undefined> {
    const measured = await this.#measurer.measureTip(state, {
      ...how,
      commit: await this.#run.tip(),
      logs: this.#run.checkLogs(),
    });
    if (measured) await this.#run.showLogs();
    return measured;
  }

  takeBackRejected(): Promise<void> {
    return takeBackRejected(this.#run, this.#measurer.checkout);
  }

  async isMeasured(state: ApprovedState): Promise<boolean> {
    return (await this.#measurer.known(state, await this.#run.tip())) !== undefined;
  }

  /** The tip's known measurement serves again, unless this sprint gives a reason to doubt it. */
  async withoutLanding(entry: Entry, run: AgentRun): Promise<Finished> {
    const state = await this.#run.state();
    const known = await this.#measurer.known(state, await this.#run.tip());
    const { gap, work } = entry;
    if (work?.candidate && this.#run.context.signal.aborted) return { interrupted: true, report: known };
    // One that only asked a question claims nothing, so no judge is paid.
    if (!work?.isEmpty || !hasFinished(run) || run.question || !isOpen(state, entry) || gap === null)
      return { report: known };
    const findings = entry.findings?.length ? [] : [{ kind: "no-change" as const }];
    // A verdict or a claimed review may be all that a final review was waiting for.
    const { criteria } = state.baseline;
    const last = criteria.filter(isFinalReview).map(({ id }) => id);
    const kind = kindOf(criteria.find(({ id }) => id === gap));
    const isJudged = kind === "judge" || (kind === "review" && last.length > 0);
    // A regression may have been a flake, `setup` may work again, and what a judge looks for may have been there all along.
    if (!isJudged) return { findings, report: hasPassed(state, gap) || known?.setupFailed ? undefined : known };
    const request = { commit: await this.#run.tip(), logs: this.#run.checkLogs(), gap, only: known && [gap, ...last] };
    const judged = (await this.#measurer.measure(state, request))?.measurement;
    await this.#run.showLogs();
    return {
      findings,
      report: judged && { ...judged, results: overlaid(known?.results ?? judged.results, judged.results) },
    };
  }

  async land(entry: Entry, candidate: Candidate): Promise<Finished> {
    const { repository } = this.#run.source;
    const { signal } = this.#run.context;
    const mover = new BranchMover(this.#run);
    for (;;) {
      let state = await this.#run.state();
      const tip = await this.#run.tip();
      if (entry.isLanding && (tip === candidate.commit || (await repository.isAncestor(candidate.commit, tip))))
        return this.#landed(entry, candidate, state);
      if (!isOpen(state, entry)) return {};

      const known = await this.#measurer.known(state, tip);
      if (!known) {
        // No candidate is blamed for a commit of the person's.
        const measured = await this.measureTip(state, {});
        const isRecorded = measured && (await this.#run.context.record({ ...measured.measurement, seen: state.seen }));
        if (!isRecorded) return { interrupted: true };
        continue;
      }
      if (candidate.base !== tip) {
        const failure = await this.#moveOnto(entry, candidate, tip);
        // The signing may only have been cut off.
        if (failure) return signal.aborted ? { interrupted: true } : { findings: [failure], report: known };
      }
      const tooLarge = await this.#reviewer.findPins(entry, candidate, state, known);
      if (tooLarge) return { findings: [tooLarge], report: known };
      const measured = await this.#measureCandidate(entry, candidate, this.#reviewer.asIfLanded(state, entry), known);
      if (!measured) return { interrupted: true, report: known };
      if (measured.setupFailure)
        return { findings: [await this.#savedAtHome(entry, measured.setupFailure)], report: known };
      const { results, changedPins = [] } = measured.measurement;
      const files = changedPins.filter((path) => !known.changedPins?.includes(path));
      if (files.length > 0) return { results, findings: [{ kind: "tampered", files }], report: known };
      const checks = await this.#reviewer.findChanges(entry, candidate, state, {
        tip: known,
        own: measured.measurement,
      });
      if (!checks) return { interrupted: true, report: known };
      const { id: reported } = state.report ?? {};
      state = await this.#run.state();
      if (state.baseline.id !== measured.measurement.baseline || state.report?.id !== reported || !isOpen(state, entry))
        continue;
      const harm = harmWith(state, entry.gap, results, checks);
      const ruling = rulingOn({ proposal: entry.proposal, checks }, policyOf(state).proposals);
      if (harm) keepBrokenLog(await this.#run.local(), entry.sprint, harm, this.#run.checkLogs(entry));
      if (harm || ruling.next === "keep-aside") return { results, ...submitted(entry), report: known };
      if (ruling.next === "ask-judge") {
        if (await this.#reviewer.askJudge(entry, candidate, state, checks)) continue;
        return { interrupted: true, report: known };
      }

      const unsigned = await this.#addTrailer(entry, candidate, state, results);
      if (unsigned) return signal.aborted ? { interrupted: true } : { findings: [unsigned], report: known };
      this.#run.journal.write(Object.assign(entry, { isLanding: true }));
      const moved = await mover.move(entry, candidate);
      if (moved === "moved") return this.#landed(entry, candidate, state);
      if (moved !== "again") return { waiting: moved };
    }
  }

  async #landed(entry: Entry, { commit }: Candidate, state: ApprovedState): Promise<Finished> {
    const { measurement } = entry;
    const finished = { landed: true, commits: [commit], ...submitted(entry), pins: entry.pins?.moved };
    await this.#run.source.repository.release(`candidates/${entry.sprint}`);
    if (measurement?.baseline !== state.baseline.id) return finished;
    if (existsSync(this.#run.checkLogs(entry)))
      cpSync(this.#run.checkLogs(entry), this.#run.checkLogs(), { recursive: true });
    await this.#run.showLogs();
    return { ...finished, results: measurement.results, report: { ...measurement, commit } };
  }

  /** Puts the candidate's own change on the tip, and signs it again. */
  async #moveOnto(entry: Entry, candidate: Candidate, tip: string): Promise<Finding | undefined> {
    const { checkout } = this.#measurer;
    const { repository } = this.#run.source;
    const { tree, conflicts } = await checkout.replay(candidate.commit, tip);
    if (conflicts.length > 0) return { kind: "conflict", files: this.#run.fromHome(conflicts) };
    if (tree === (await treeOf(repository, tip)))
      return { kind: "no-change", detail: "The branch already holds its work" };
    const made = await checkout.outgoing.commit(tree, tip, await this.#messageOf(candidate), { signed: true });
    return this.#replace(entry, candidate, made, tip);
  }

  async #addTrailer(
    entry: Entry,
    candidate: Candidate,
    state: ApprovedState,
    results: Reading[],
  ): Promise<Finding | undefined> {
    const message = await this.#messageOf(candidate);
    const measured = entry.gap === null ? message : withMeasuredEffect(message, state, entry.gap, results);
    if (measured.trimEnd() === message.trimEnd()) return undefined;
    const made = await this.#measurer.checkout.outgoing.reword(candidate.commit, candidate.base, measured);
    return this.#replace(entry, candidate, made, candidate.base);
  }

  #messageOf({ commit }: Candidate): Promise<string> {
    return this.#run.source.repository.git(["log", "-1", "--no-show-signature", "--format=%B", commit]);
  }

  /** Has a commit that git was just asked to make take the candidate's place. */
  async #replace(
    entry: Entry,
    candidate: Candidate,
    { ok, out, error }: GitResult,
    base: string,
  ): Promise<Finding | undefined> {
    if (!ok) requireRoom(this.#run.source.repository, error);
    if (!ok) return { kind: "commit-refused", detail: lastWords(error) };
    await this.#measurer.checkout.outgoing.sendHome(`candidates/${entry.sprint}`, out.trim());
    Object.assign(candidate, { commit: out.trim(), base });
    this.#run.journal.write(Object.assign(entry, { isLanding: false }));
    return undefined;
  }

  /** The same files are never measured twice, though the ledger's commit or a crash came between. */
  async #measureCandidate(
    entry: Entry,
    { commit, base }: Candidate,
    state: ApprovedState,
    known: Measurement,
  ): Promise<Measured | undefined> {
    const earlier = entry.measurement;
    const tree = earlier && (await committedFiles(this.#run.source.repository, commit, state.approval.mission));
    if (earlier && earlier.tree === tree && earlier.baseline === known.baseline)
      return { measurement: earlier, setupFailure: undefined };
    entry.measurement = undefined;
    entry.checks = undefined;
    const isFresh = entry.findings?.some(({ kind }) => kind === "tampered");
    const request = { commit, tip: base, gap: entry.gap, logs: this.#run.checkLogs(entry), isFresh };
    const first = await this.#measurer.measure(state, request);
    if (!first || first.setupFailure) return first;
    const { usage, ...measurement } = first.measurement;
    if (first.refused?.length) {
      const others = entry.findings?.filter(({ kind }) => kind !== "denied") ?? [];
      entry.findings = [
        ...others,
        maskFields({ kind: "denied", commands: first.refused, detail: networkAdvice(first.refused) }),
      ];
    }
    if (usage) entry.usage = totalUsage([entry.usage, usage]);
    this.#run.journal.write(Object.assign(entry, { measurement }));
    const against = toCompareAfresh(state, entry.gap, measurement.results);
    if (against) await this.#readTipAgain(state, known, base, against);
    return { measurement, setupFailure: undefined };
  }

  async #readTipAgain(state: ApprovedState, known: Measurement, commit: string, against: Reading): Promise<void> {
    const request = { commit, logs: this.#run.checkLogs(), only: [against.criterion], against };
    const fresh = (await this.#measurer.measure(state, request))?.measurement.results ?? [];
    if (fresh[0]?.value !== undefined)
      await this.#run.context.record({ ...known, results: overlaid(known.results, fresh), seen: state.seen });
  }

  /** The ledger is shared, so it names no path of this machine's. */
  async #savedAtHome({ sprint }: Entry, finding: Finding): Promise<Finding> {
    const log = join(await this.#run.logsOf(sprint), "setup.log");
    cpSync(finding.saved ?? "", log);
    return { ...finding, saved: relative(this.#run.home.root, log) };
  }
}

/** What the gate rules on again. Most work does nothing to the checks, and its close says nothing of them. */
function submitted({ proposal, checks }: Entry): Submitted {
  const { weakenings = [], edits = [], listed = [] } = checks?.review ?? {};
  return weakenings.length + edits.length + listed.length > 0 ? { proposal, checks: checks?.review } : {};
}

function overlaid(readings: Reading[], newer: Reading[]): Reading[] {
  return readings.map((reading) => newer.find(({ criterion }) => criterion === reading.criterion) ?? reading);
}
