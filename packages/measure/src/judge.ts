import { mkdirSync, writeFileSync } from "node:fs";
import { totalUsage } from "@mission-ledger/core/budget";
import { judgmentOf, standingResult } from "@mission-ledger/core/results";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { criterionState } from "@mission-ledger/core/state";
import type { AgentRunner } from "@mission-ledger/engine/agent";
import { takeVotes } from "@mission-ledger/engine/readings";
import { committedFiles } from "@mission-ledger/git/committed-files";
import { askJudge, isOutage, judgeOf, readVerdict, type Verdict } from "./ask-judge.ts";
import { logPath } from "./check-log.ts";
import { type Judged, judgeBrief } from "./judge-brief.ts";
import { changeSince, type Snapshot, takeSnapshot } from "./judge-copy.ts";
import { Memory } from "./memory.ts";
import type { MeasureContext, Measured, Site } from "./site.ts";

const UNRECORDED = "unrecorded";

/** Asks the judges that core's rule calls for, after the `others` have been read. Every other verdict stands. */
export async function readVerdicts(
  criteria: Judged[],
  site: Site,
  context: MeasureContext | undefined,
  others: Reading[],
): Promise<Measured> {
  if (!context?.agents)
    return { readings: criteria.map(({ id }) => standingResult(id, context && judgmentOf(context.state, id))) };
  const { state, agents, commit, now } = context;
  const judge = new Judge(site, context, agents);
  // With no commits, the first snapshot is where the mission began.
  if (commit === undefined && state.report?.baseline !== state.baseline.id) await judge.snapshot();
  const readings = await takeVotes({ state, occasion: context, signal: site.signal, now }, criteria, others, {
    hasCodeChanged: async (criterion) => !(await judge.hasSeenThisCode(criterion)),
    async ask(asked: Criterion[], round: number): Promise<Reading[]> {
      const answers: Reading[] = [];
      for (const criterion of asked) {
        const answer = site.signal.aborted ? undefined : await judge.answer(criterion as Judged, round);
        if (answer) answers.push(readingOf(criterion.id, answer));
      }
      return answers;
    },
  });
  if (site.signal.aborted) return { readings: [] };
  for (const criterion of criteria) {
    const reading = readings.find((one) => one.criterion === criterion.id);
    if (reading && !reading.standing) await judge.keep(criterion, reading);
  }
  return { readings, usage: judge.takeUsage() };
}

function readingOf(criterion: string, { passed, reason }: Verdict): Reading {
  return {
    criterion,
    ...(passed === null ? { passed: true, unsure: true } : { passed }),
    ...(reason !== "" && { cause: reason }),
  };
}

/** The judge of one measurement. */
class Judge {
  /** Kept in a file, so that what a stopped or killed measurement spent is recorded with the next. */
  readonly #unrecorded: Memory<Usage>;
  readonly #site: Site;
  readonly #context: MeasureContext;
  readonly #agents: AgentRunner;
  #snapshot: Promise<Snapshot> | undefined;

  constructor(site: Site, context: MeasureContext, agents: AgentRunner) {
    this.#site = site;
    this.#context = context;
    this.#agents = agents;
    this.#unrecorded = new Memory(context.memory, ["usage"]);
  }

  takeUsage(): Usage | undefined {
    const usage = this.#unrecorded.get(UNRECORDED);
    if (usage) this.#unrecorded.delete(UNRECORDED);
    return usage;
  }

  snapshot(): Promise<Snapshot> {
    this.#snapshot ??= takeSnapshot(this.#site, this.#context);
    return this.#snapshot;
  }

  /** By the ledger where there are commits, so that a clone pays for no verdict again. */
  async hasSeenThisCode(criterion: Criterion): Promise<boolean> {
    const { state, commit } = this.#context;
    const judgment = judgmentOf(state, criterion.id);
    const snapshot = await this.snapshot();
    const remembered = commit === undefined ? this.#memoryOf(criterion).get(snapshot.code) : undefined;
    if (commit === undefined) return (remembered && (remembered.passed ?? true)) === judgment?.passed;
    return judgment?.commit !== undefined && (await committedFiles(snapshot, judgment.commit)) === snapshot.code;
  }

  /** Undefined if it was interrupted. Each is remembered, so that a measurement which is made again pays for none twice. */
  async answer(criterion: Judged, round: number): Promise<Verdict | undefined> {
    const { code } = await this.snapshot();
    const { id } = criterion;
    const { state, gap, confirm } = this.#context;
    const { awaitsJudge, votes, judgment } = criterionState(state, id) ?? {};
    const memory = this.#memoryOf(criterion);
    const open = gap === id ? state.sprints.find((one) => one.gap === id) : undefined;
    const sprint = open?.id ?? (awaitsJudge ? state.attempts.findLast((one) => one.gap === id)?.sprint : undefined);
    const key = [code, sprint, confirm && !votes?.isConfirmed ? state.seen : "", round].join(" ");
    // Work that had its yes, and then didn't land, may come again as it was.
    const settled = sprint !== undefined && !judgment?.passed ? memory.get(code) : undefined;
    const known = memory.get(key) ?? (settled?.passed ? settled : undefined);
    if (known) return known;
    this.#site.tell({ type: "measuring", criterion: id });
    const verdict = await this.#askUntilAnswered(criterion);
    if (verdict) memory.set(key, verdict);
    return verdict;
  }

  /** What its answers came to, for this code. */
  async keep(criterion: Judged, { passed = false, unsure, cause: reason = "" }: Reading): Promise<void> {
    const { logs } = this.#site;
    this.#memoryOf(criterion).set((await this.snapshot()).code, { passed: unsure ? null : passed, reason });
    mkdirSync(logs, { recursive: true });
    writeFileSync(logPath(logs, criterion.id), `${reason}\n`);
  }

  #memoryOf({ id, judge, description }: Criterion): Memory<Verdict> {
    return new Memory(this.#context.memory, ["verdict", id, judge, description, judgeOf(this.#context.state)]);
  }

  /** An answer that can't be read is an abort of the judge's. It says nothing of the work, so it is waited out. */
  async #askUntilAnswered(criterion: Judged): Promise<Verdict | undefined> {
    const snapshot = await this.snapshot();
    const change = await changeSince(snapshot);
    const run = await askJudge(
      {
        gap: criterion.id,
        snapshot,
        statement: criterion.judge,
        brief: (answerIn, copy) => judgeBrief({ state: this.#context.state, criterion, change }, answerIn, copy),
        timeout: criterion.timeout,
        logs: logPath(this.#site.logs, criterion.id).replace(/\.log$/, ".judge"),
        isOutage: (run) => isOutage(run) || "unread" in readVerdict(run),
        spent: (usage) => this.#unrecorded.set(UNRECORDED, totalUsage([this.#unrecorded.get(UNRECORDED), usage])),
      },
      { ...this.#site, ...this.#context, agents: this.#agents },
    );
    const read = run && readVerdict(run);
    return read && "passed" in read ? read : undefined;
  }
}
