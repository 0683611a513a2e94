import type { ApprovedState } from "@mission-ledger/core/approval";
import { passes } from "@mission-ledger/core/results";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { readTarget, shortfall, type Target } from "@mission-ledger/core/target";
import type { AgentRunner } from "@mission-ledger/engine/agent";
import type { Watch } from "@mission-ledger/engine/workspace";
import type { Home } from "../home.ts";
import { readOnce, type Sample } from "./read-once.ts";

/** Where commands run. */
export interface Site extends Watch {
  /** The mission's folder, in the checkout that is measured. */
  directory: string;
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv | undefined;
  /** A folder for each command's output. */
  logs: string;
  /** Lets a later run end the commands, if this one is killed. */
  mark?: string | undefined;
}

/** What a `junit` or `judge` criterion compares the files with. */
export interface History {
  /** Its `local/` keeps the lists of tests and the verdicts. */
  home: Home;
  state: ApprovedState;
  /** The commit that the directory holds. Left out, it holds whatever was left in place. */
  commit?: string | undefined;
  /** For a candidate: the commit that it would land on. */
  tip?: string | undefined;
  /** Lends another checkout, set up at an earlier commit, to measure a lost list again. It may give up without calling. */
  checkOut?:
    | ((commit: string, use: (place: Pick<Site, "directory" | "env">) => Promise<void>) => Promise<void>)
    | undefined;
  /** Without them no judge starts, and every verdict stands. */
  agents?: AgentRunner | undefined;
  /** The gap of the sprint whose work this is. */
  gap?: string | null | undefined;
  /** This is the report that DONE waits for. */
  confirm?: boolean | undefined;
}

export interface Measured {
  /** In the criteria's order. Reviews have none, and an aborted signal leaves the list short. */
  readings: Reading[];
  /** What judges cost. */
  usage?: Usage | undefined;
}

/** Measures criteria one after another. Every kind of workspace, the dry run and the audit measure through this. */
export async function measureCriteria(criteria: Criterion[], site: Site, _history?: History): Promise<Measured> {
  const readings: Reading[] = [];
  for (const criterion of criteria.filter(({ review }) => review === undefined)) {
    if (site.signal.aborted) break;
    site.tell({ type: "measuring", criterion: criterion.id });
    readings.push(await readCriterion(criterion, site));
  }
  return { readings };
}

/** Measures one criterion, with its `retries` and `confirm`. */
async function readCriterion(criterion: Criterion, site: Site): Promise<Reading> {
  const { id, retries = 0, check, measure } = criterion;
  const command = check ?? measure;
  if (command === undefined) return { criterion: id, passed: false, cause: "it has no command to measure it with" };
  for (let retried = 0; ; retried++) {
    const sample = await confirmed(criterion, command, site);
    const passed = passes(criterion, sample) === true;
    if (passed || retried === retries || site.signal.aborted) {
      return { criterion: id, ...sample, passed, ...(passed && retried > 0 && { flaky: true }) };
    }
  }
}

/** The worst of `confirm` samples, so that one lucky reading is neither a pass nor progress. */
async function confirmed(criterion: Criterion, command: string, site: Site): Promise<Sample> {
  const target = readTarget(criterion.target);
  let worst = await readOnce(criterion, command, site);
  for (let taken = 1; taken < (criterion.confirm ?? 1) && worst.passed !== false; taken++) {
    const sample = await readOnce(criterion, command, site);
    if (badness(sample, target) > badness(worst, target)) worst = sample;
  }
  return worst;
}

function badness({ passed, value }: Sample, target: Target | undefined): number {
  if (passed === false) return Number.POSITIVE_INFINITY;
  if (value === undefined || !target) return 0;
  if (target.comparison === "==") return shortfall(value, target);
  return target.comparison.startsWith("<") ? value : -value;
}
