import { mkdirSync, writeFileSync } from "node:fs";
import { totalUsage } from "@mission-ledger/core/budget";
import { isConfirming } from "@mission-ledger/core/fresh";
import { judgmentOf } from "@mission-ledger/core/results";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Usage } from "@mission-ledger/core/schema/fields";
import { criterionState } from "@mission-ledger/core/state";
import type { AgentRun, AgentRunner } from "@mission-ledger/engine/agent";
import { committedFiles } from "@mission-ledger/git/committed-files";
import { askJudge, isOutage, judgeOf, readVerdict, type Verdict } from "./ask-judge.ts";
import { logPath } from "./check-log.ts";
import { type Judged, judgeBrief } from "./judge-brief.ts";
import { changeSince, type Snapshot, takeSnapshot } from "./judge-copy.ts";
import { Memory } from "./memory.ts";
import type { MeasureContext, Measured, Site } from "./site.ts";

const UNRECORDED = "unrecorded";
const NOT_YET: Verdict = { passed: false, reason: "no judge has been asked yet" };

export type { Judged };

/** With the newest sprint on its criterion at the time. */
type Remembered = Verdict & { sprint: string | undefined };

/**
 * A judge is asked after a sprint on its criterion, and for DONE if the code has changed since. Otherwise its verdict
 * stands. `othersPass` is false when a command has failed, since then there is no DONE to pay a judge for.
 */
export async function readVerdicts(
  criteria: Judged[],
  site: Site,
  history: MeasureContext | undefined,
  { othersPass }: { othersPass: boolean },
): Promise<Measured> {
  if (!history) return { readings: criteria.map(({ id }) => ({ ...readingOf(id, NOT_YET), standing: true })) };
  const { state, agents, gap, commit } = history;
  const isForDone = othersPass && !gap && isConfirming(state);
  const judge = agents && new Judge(site, history, agents);
  // With no commits, the first snapshot is where the mission began.
  if (commit === undefined && state.report?.baseline !== state.baseline.id) await judge?.snapshot();
  const readings: Reading[] = [];
  for (const criterion of criteria) {
    const { passed = false, reason = "" } = judgmentOf(state, criterion.id) ?? NOT_YET;
    const standing = { passed, reason };
    const isWorkedOn = criterion.id === gap || criterionState(state, criterion.id)?.awaitsJudge;
    if (judge && (isWorkedOn || (isForDone && passed && !(await judge.hasSeenThisCode(criterion))))) {
      const verdict = await judge.verdict(criterion, standing);
      if (!verdict) return { readings };
      readings.push(readingOf(criterion.id, verdict));
    } else readings.push({ ...readingOf(criterion.id, standing), standing: true });
  }
  return { readings, usage: site.signal.aborted ? undefined : judge?.takeUsage() };
}

function readingOf(criterion: string, { passed, reason }: Verdict): Reading {
  return { criterion, passed, ...(reason !== "" && { cause: reason }) };
}

/** The judge of one measurement. */
class Judge {
  /** Kept in a file, so that what a stopped or killed measurement spent is recorded with the next. */
  readonly #unrecorded: Memory<Usage>;
  readonly #site: Site;
  readonly #history: MeasureContext;
  readonly #agents: AgentRunner;
  #snapshot: Promise<Snapshot> | undefined;

  constructor(site: Site, history: MeasureContext, agents: AgentRunner) {
    this.#site = site;
    this.#history = history;
    this.#agents = agents;
    this.#unrecorded = new Memory(history.memory, ["usage"]);
  }

  takeUsage(): Usage | undefined {
    const usage = this.#unrecorded.get(UNRECORDED);
    if (usage) this.#unrecorded.delete(UNRECORDED);
    return usage;
  }

  snapshot(): Promise<Snapshot> {
    this.#snapshot ??= takeSnapshot(this.#site, this.#history);
    return this.#snapshot;
  }

  /** By the ledger, so that a clone pays for no verdict again. */
  async hasSeenThisCode({ id }: Judged): Promise<boolean> {
    const { state, commit } = this.#history;
    const judged = judgmentOf(state, id)?.commit;
    if (commit === undefined || judged === undefined) return false;
    const snapshot = await this.snapshot();
    return (await committedFiles(snapshot, judged)) === snapshot.code;
  }

  /** Undefined if it was interrupted. */
  async verdict(criterion: Judged, standing: Verdict): Promise<Verdict | undefined> {
    const { logs, tell } = this.#site;
    const { code } = await this.snapshot();
    const { id, judge, description } = criterion;
    const { state, gap } = this.#history;
    const memory = new Memory<Remembered>(this.#history.memory, ["verdict", id, judge, description, judgeOf(state)]);
    const known = memory.get(code);
    const open = gap === id ? state.sprints.find((one) => one.gap === id) : undefined;
    const sprint = open?.id ?? state.attempts.findLast((one) => one.gap === id)?.sprint;
    // A no is asked again after another sprint. A yes, and a no that overturned one, are settled for this code.
    if (known && (known.passed || standing.passed || known.sprint === sprint)) return known;
    tell({ type: "measuring", criterion: criterion.id });
    let verdict = await this.#askUntilAnswered(criterion);
    if (standing.passed && verdict?.passed === false) verdict = await this.#askUntilAnswered(criterion);
    if (!verdict) return undefined;
    memory.set(code, { ...verdict, sprint });
    mkdirSync(logs, { recursive: true });
    writeFileSync(logPath(logs, criterion.id), `${verdict.reason}\n`);
    return verdict;
  }

  async #askUntilAnswered(criterion: Judged): Promise<Verdict | undefined> {
    const snapshot = await this.snapshot();
    const change = await changeSince(snapshot);
    const run = await askJudge(
      {
        gap: criterion.id,
        snapshot,
        statement: criterion.judge,
        brief: (answerIn, copy) => judgeBrief({ state: this.#history.state, criterion, change }, answerIn, copy),
        timeout: criterion.timeout,
        logs: logPath(this.#site.logs, criterion.id).replace(/\.log$/, ".judge"),
        isOutage,
        spent: (usage) => this.#unrecorded.set(UNRECORDED, totalUsage([this.#unrecorded.get(UNRECORDED), usage])),
      },
      { ...this.#site, ...this.#history, agents: this.#agents },
    );
    return run && verdictOf(run);
  }
}

export function verdictOf(run: AgentRun): Verdict {
  const read = readVerdict(run);
  return "unread" in read ? { passed: false, reason: read.unread } : read;
}
