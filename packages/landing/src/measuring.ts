import { join, posix } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { freshReport } from "@mission-ledger/core/fresh";
import { firstNames } from "@mission-ledger/core/limits";
import type { Occasion } from "@mission-ledger/core/occasion";
import { oneLine } from "@mission-ledger/core/plain";
import { allEqual } from "@mission-ledger/core/sample";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { Measurement, RunContext } from "@mission-ledger/engine/workspace";
import { withThrowaway } from "@mission-ledger/git/checkouts/cache";
import { PrivateCheckout } from "@mission-ledger/git/checkouts/checkout";
import { lackingFor } from "@mission-ledger/git/checkouts/lacking";
import type { Source } from "@mission-ledger/git/checkouts/source";
import { committedFiles } from "@mission-ledger/git/committed-files";
import { toBytes } from "@mission-ledger/git/path-bytes";
import { checkPins, type PinCheck, type Pinning } from "@mission-ledger/git/pins";
import { logPath } from "@mission-ledger/measure/check-log";
import { hasCommand, measureCriteria } from "@mission-ledger/measure/criteria";
import { textBehind } from "@mission-ledger/measure/files-behind";
import type { MeasureContext } from "@mission-ledger/measure/site";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { endOfLog } from "@mission-ledger/system/output";
import { together } from "@mission-ledger/system/pause";
import { refusedText } from "@mission-ledger/system/sandbox";
import { LOCK_FILE } from "@mission-ledger/system/tool-files";
import { requireRoom } from "./full-disk.ts";

const SAID_BYTES = 64 * 1024;
const EVIDENCE_BYTES = 64 * 1024;

export interface Request extends Occasion {
  /** For a candidate: the commit that it would land on. */
  tip?: string | undefined;
  commit: string;
  /** A folder for the commands' output. */
  logs: string;
  /** The ids of the criteria to measure, if not all. */
  only?: string[] | undefined;
  /** In a new checkout, with `setup` run from nothing. */
  isFresh?: boolean | undefined;
  /** In the reused checkout, even if that is trusted no more. */
  isReused?: boolean | undefined;
  /** A folder to use in place of the memory of earlier measurements. */
  memory?: string | undefined;
}

/** If `setup` failed, so has every command. */
export interface Measured {
  measurement: Measurement;
  setupFailure: Finding | undefined;
  /** The hosts that the sandbox refused to commands that then failed. */
  refused?: string[];
}

/** Measures commits, in checkouts that no agent works in. */
export class Measurer {
  readonly checkout: PrivateCheckout;
  readonly #context: RunContext;
  /** A new checkout has failed where the reused one passed, so that one is trusted no more. */
  isAlwaysFresh = false;
  #hasExplained = false;

  constructor(context: RunContext, source: Source) {
    this.#context = context;
    this.checkout = new PrivateCheckout(source, "measure");
  }

  /** The newest report, if it is of this commit's files. */
  async known(
    { report, baseline, approval, environment }: ApprovedState,
    commit: string,
  ): Promise<Measurement | undefined> {
    if (report?.baseline !== baseline.id || report.supplied) return undefined;
    // A person has handed what broke since then to an agent, so that must be measured.
    if (environment?.status === "lifted") return undefined;
    const { tree, changedPins, unpinned, sandbox, setupFailed } = report;
    // No judge is asked again.
    const isJudged = (id: string): boolean => baseline.criteria.some((one) => one.id === id && one.judge !== undefined);
    const results = report.results.map((one) => (isJudged(one.criterion) ? { ...one, standing: true } : one));
    if (tree !== (await committedFiles(this.checkout.source.repository, commit, approval.mission))) return undefined;
    return {
      type: "assess",
      baseline: baseline.id,
      results,
      changedPins,
      unpinned,
      tree,
      commit,
      sandbox,
      setupFailed,
    };
  }

  /** For a report. The gate takes any that follows a fresh, passing one as its confirmation, so it is made as one. */
  async measureTip(state: ApprovedState, request: Request): Promise<Measured | undefined> {
    const passes = ({ results }: Pick<Measurement, "results">): boolean => results.every(({ passed }) => passed);
    const last = freshReport(state);
    // What an earlier `setup` made would hide the failure that a person has handed to an agent.
    if (state.environment?.status === "lifted" && state.environment.failing.setup) this.checkout.uninstall();
    const confirm = request.confirm || (last !== undefined && passes(last));
    const measured = await this.measure(state, { ...request, confirm, isFresh: confirm });
    // What luck decided says nothing against the reused checkout.
    const isPlainFailure = ({ passed, flaky, values, votes, ms }: Reading): boolean =>
      !passed && !flaky && !votes && ms === undefined && allEqual(values ?? []);
    if (confirm && measured?.measurement.results.some(isPlainFailure)) this.isAlwaysFresh = true;
    return measured;
  }

  /** Until now the reused checkout has served to tell a broken environment from what only a new checkout shows. */
  close(): void {
    if (this.isAlwaysFresh) this.checkout.uninstall();
  }

  /** Undefined if it was interrupted. */
  async measure(state: ApprovedState, request: Request): Promise<Measured | undefined> {
    const measureIn = (checkout: PrivateCheckout): Promise<Measured> => this.#measureIn(checkout, state, request);
    if (this.#context.signal.aborted) return undefined;
    const isFresh = request.isFresh || (this.isAlwaysFresh && !request.isReused);
    const measured = await (isFresh ? withThrowaway(this.checkout.source, measureIn) : measureIn(this.checkout));
    return this.#context.signal.aborted ? undefined : measured;
  }

  async #measureIn(checkout: PrivateCheckout, state: ApprovedState, request: Request): Promise<Measured> {
    const { commit, logs, only, tip, gap, confirm, final, against } = request;
    const { signal, tell, agents, ledger, now } = this.#context;
    const { baseline, approval } = state;
    const { source, directory, env } = checkout;
    // What fails on a full disk says nothing of the code.
    const ready = async (one: PrivateCheckout, at: string): Promise<Finding | undefined> => {
      const failure = await one.ready(at, approval.mission, join(logs, ".setup.log"));
      requireRoom(source.repository, failure && endOfLog(join(logs, ".setup.log"), SAID_BYTES));
      return failure;
    };
    const afterEach = async ({ id }: Criterion, { passed }: Reading): Promise<void> =>
      requireRoom(source.repository, passed ? "" : endOfLog(logPath(logs, id), SAID_BYTES));
    const rewritten: string[] = [];
    const reset = (): Promise<unknown> => {
      rewritten.push(...checkCommittedPins(checkout, baseline).changed);
      return ready(checkout, commit);
    };
    const [hasFailed, tree] = await together([
      ready(checkout, commit),
      committedFiles(source.repository, commit, approval.mission),
    ]);
    // Like a check, it is tried once more before it is believed: a registry can fail for a moment.
    const setupFailure = hasFailed && (await ready(checkout, commit));
    const { sandbox } = checkout;
    const criteria = baseline.criteria.filter(({ id, review }) => review === undefined && (only?.includes(id) ?? true));
    const allowsNew = baseline.protect.some(({ allowNew }) => allowNew);
    const unpinned = allowsNew ? checkCommittedPins(checkout, baseline).unpinned : [];
    const checkOut: MeasureContext["checkOut"] = (earlier, use) =>
      withThrowaway(source, async (other) =>
        (await ready(other, earlier))
          ? undefined
          : use({ directory: other.directory, env: other.env, sandbox: other.sandbox }),
      );
    const memory = new LocalFolder(request.memory ?? join(source.repository.cache, "memory"));
    const context = {
      ledger,
      now,
      memory,
      state,
      commit,
      tip,
      gap,
      confirm,
      final,
      against,
      agents,
      checkOut,
      repository: source.repository,
      source,
    };
    const cause = `setup failed: ${oneLine(setupFailure?.detail ?? "")}`;
    // A verdict owes nothing to `setup`, and stands if a command can carry the failure.
    const mayStand = criteria.some(hasCommand);
    const failed = ({ id, judge }: Criterion): Reading =>
      judge !== undefined && mayStand ? { criterion: id, standing: true } : { criterion: id, passed: false, cause };
    const refused = new Map<string, string[]>();
    const onRefused = (id: string, hosts: string[]): unknown => refused.set(id, hosts);
    const { readings, usage } = setupFailure
      ? { readings: criteria.map(failed), usage: undefined }
      : await measureCriteria(
          criteria,
          {
            directory,
            env,
            sandbox,
            logs,
            signal,
            tell,
            mark: source.mark,
            reset,
            afterEach,
            onRefused,
          },
          context,
        );
    if (!setupFailure && tip === undefined && !signal.aborted)
      this.#explain(
        checkout,
        criteria.filter((one) => readings.some(({ criterion, passed }) => criterion === one.id && !passed)),
        logs,
        refused,
      );
    // Afterwards, since the code under test could have rewritten a protected check on its way.
    const changed = [...new Set([...rewritten, ...checkCommittedPins(checkout, baseline).changed])];
    const measurement: Measurement = {
      type: "assess",
      baseline: baseline.id,
      results: readings,
      changedPins: firstNames(changed),
      unpinned: unpinned.length > 0 ? firstNames(unpinned) : undefined,
      tree,
      commit,
      usage,
      sandbox: sandbox !== undefined,
      setupFailed: setupFailure && true,
    };
    return { measurement, setupFailure, refused: [...new Set([...refused.values()].flat())] };
  }

  /** Once in a run, before its first sprint: no agent can mend what a checkout or its sandbox lacks. */
  #explain(
    { source, top, sandbox }: PrivateCheckout,
    failed: Criterion[],
    logs: string,
    refused: Map<string, string[]>,
  ): void {
    if (this.#hasExplained) return;
    this.#hasExplained = true;
    const { repository } = source;
    for (const { id, check, measure } of failed.filter(hasCommand)) {
      const evidence = `${endOfLog(logPath(logs, id), EVIDENCE_BYTES)}\n${textBehind(repository.root, check ?? measure ?? "")}`;
      const causes = [refusedText(refused.get(id) ?? []), ...lackingFor({ repository, top, sandbox }, evidence)];
      if (causes.some(Boolean)) this.#context.warn(oneLine(`${id} fails. ${causes.join(" ")}`));
    }
  }
}

/** Pins are of the commit, so what `setup` and `carry` add is no new file, and a lock file that `setup` tidies is no change. */
function checkCommittedPins(checkout: PrivateCheckout, pinning: Pinning): PinCheck {
  const { changed, unpinned } = checkPins(checkout.directory, pinning);
  const counts = (path: string): boolean => {
    const fromTop = toBytes(posix.join(checkout.source.repository.prefix, path));
    if (!Object.hasOwn(pinning.pins, path)) return !checkout.isSetupOrCarriedFile(fromTop);
    return !(LOCK_FILE.test(path) && checkout.isRewritten(fromTop));
  };
  return { changed: changed.filter(counts), unpinned: unpinned.filter(counts) };
}
