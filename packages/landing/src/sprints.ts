import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import type { OpenSprint } from "@mission-ledger/core/state";
import type { AgentRun } from "@mission-ledger/engine/agent";
import type { Begun, Finished } from "@mission-ledger/engine/workspace";
import { setupProblem } from "@mission-ledger/git/checkouts/cache";
import { PrivateCheckout } from "@mission-ledger/git/checkouts/checkout";
import { remove } from "@mission-ledger/git/checkouts/inventory";
import { logPath, outputIn } from "@mission-ledger/measure/check-log";
import { withMarkers } from "./candidate.ts";
import { collectWork, park } from "./collect.ts";
import type { Entry, PlainMessage } from "./journal.ts";
import { MergeQueue } from "./merge-queue.ts";
import type { Run } from "./run.ts";
import { forgetOldSprints } from "./sprint-files.ts";
import { tryCommitting } from "./trial.ts";

/** The open sprints of a run: each from its checkout, through its commit and the merge queue, to what is kept of it. */
export class Sprints {
  readonly queue: MergeQueue;
  readonly #run: Run;
  readonly #checkouts = new Map<string, PrivateCheckout>();
  /** By sprint, with the name of the checkout that each has to itself. */
  readonly #open = new Map<string, { entry: Entry; checkout: string | undefined }>();
  #plain: Promise<PlainMessage> | undefined;

  constructor(run: Run) {
    this.#run = run;
    this.queue = new MergeQueue(run);
  }

  /** Throws a `RefusalError` if no sprint could be committed. */
  tryCommitting(state: ApprovedState, checkout = this.#checkout("work-1")): Promise<PlainMessage> {
    this.#plain ??= this.#run.tip().then((tip) => tryCommitting(checkout, state, tip));
    return this.#plain;
  }

  /** Takes over a sprint that an earlier run left. */
  resume(entry: Entry): void {
    this.#open.set(entry.sprint, { entry, checkout: entry.work ? undefined : entry.lent?.checkout });
    this.#run.journal.write(Object.assign(entry, { pid: process.pid }));
  }

  /** Leaves the open sprints, or one of them, to a later run. */
  leave(sprint?: string): void {
    for (const [id, { entry }] of this.#open)
      if ((sprint ?? id) === id) this.#run.journal.write(Object.assign(entry, { pid: 0 }));
  }

  exchangeOf(sprint: string): string {
    return join(this.#run.source.repository.cache, "sprints", sprint);
  }

  async begin(state: ApprovedState, { id, gap, goal, ts }: OpenSprint): Promise<Begun & { directory: string }> {
    const entry: Entry = { sprint: id, gap, goal, pid: process.pid };
    const taken = Array.from(this.#open.values(), ({ checkout }) => checkout);
    let slot = 1;
    while (taken.includes(`work-${slot}`)) slot += 1;
    const checkout = this.#checkout(`work-${slot}`);
    this.#open.set(id, { entry, checkout: checkout.name });
    this.#run.journal.write(entry);

    const plain = await this.tryCommitting(state, checkout);
    const base = await this.#run.tip();
    const logs = await this.#run.logsOf(id);
    const found = this.#run.journal.kept(gap);
    const kept = found?.goal === goal && (await this.#run.source.repository.commitAt(found.commit)) ? found : undefined;
    const earlier = kept && (await this.#startFrom(checkout, kept.commit, base));
    // The agent must see the failure that only a new checkout showed.
    if (this.queue.isAlwaysFresh) checkout.uninstall();
    // If the earlier try broke `setup`, this agent is the one to mend it.
    const failure = await checkout.ready(earlier?.commit ?? base, state.approval.mission, join(logs, "setup.log"));
    this.#run.context.signal.throwIfAborted();
    if (failure && !earlier) this.#run.context.warn(setupProblem(failure).message);
    await checkout.lend(base);
    mkdirSync(checkout.directory, { recursive: true });

    const [baseTree = "", tree = ""] = (
      await checkout.git(["rev-parse", ...[base, earlier?.commit ?? base].map((one) => `${one}^{tree}`)])
    ).split("\n");
    const conflicts = [
      ...new Set([...(earlier?.conflicts ?? []), ...withMarkers(checkout.top, kept?.conflicts ?? [])]),
    ];
    entry.lent = { checkout: checkout.name, base, baseTree, tree, conflicts, plain };
    entry.measurement = kept?.measurement;
    this.#run.journal.write(entry);
    const output = kept?.measurement ? this.#run.checkLogs(entry) : this.#run.checkLogs();
    return {
      directory: checkout.directory,
      env: checkout.env,
      logs,
      exchange: this.exchangeOf(id),
      mark: `${this.#run.source.mark}/${id}`,
      setupMs: Math.max(0, Date.parse(this.#run.context.now()) - Date.parse(ts)),
      startsFrom: kept && { sprint: kept.sprint, conflicts: this.#run.fromHome(conflicts) },
      outputOf: (criterion) => outputIn(logPath(output, criterion)),
    };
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

  async collect(id: string, run: AgentRun): Promise<void> {
    const open = this.#open.get(id);
    if (!open?.entry.lent || open.entry.work) return;
    const { entry } = open;
    const [lent, checkout] = [open.entry.lent, this.#checkout(open.entry.lent.checkout)];
    this.#run.journal.write(Object.assign(entry, { run }));
    entry.work = await collectWork(this.#run, checkout, entry, lent, run);
    this.#run.journal.write(entry);
    if (entry.work.candidate?.mayLand) checkout.settleAt(entry.work.candidate.commit);
    open.checkout = undefined;
  }

  async finish(id: string, run: AgentRun): Promise<Finished> {
    const entry = this.#open.get(id)?.entry;
    if (!entry?.work || !entry.lent) return { landed: false };
    const { candidate, hasChangedFiles, isEmpty } = entry.work;
    const finished = candidate?.mayLand
      ? await this.queue.land(entry, candidate)
      : await this.queue.withoutLanding(entry, run);
    if (finished.waiting) {
      this.leave(id);
      return finished;
    }
    const findings = [...(finished.findings ?? []), ...(entry.findings ?? [])];
    // A key that has locked itself would refuse every sprint from here on.
    if (findings.some(({ kind }) => kind === "commit-refused")) this.#plain = undefined;
    if (finished.landed || isEmpty) this.#run.journal.keep(entry.gap, undefined);
    else if (candidate) {
      const { sprint, goal, measurement, lent } = entry;
      this.#run.journal.keep(entry.gap, {
        sprint,
        goal,
        commit: candidate.commit,
        conflicts: lent.conflicts,
        measurement,
      });
    }
    return { landed: false, ...finished, findings, hasChangedFiles, candidate: candidate?.commit, usage: entry.usage };
  }

  async forget(id: string): Promise<void> {
    this.#open.delete(id);
    this.#run.journal.forget(id);
    remove(this.exchangeOf(id));
    forgetOldSprints(await this.#run.local());
  }

  #checkout(name: string): PrivateCheckout {
    const checkout = this.#checkouts.get(name) ?? new PrivateCheckout(this.#run.source, name);
    this.#checkouts.set(name, checkout);
    return checkout;
  }
}
