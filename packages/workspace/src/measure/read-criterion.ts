import { passes } from "@mission-ledger/core/results";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { readTarget, shortfall, type Target } from "@mission-ledger/core/target";
import { type Bench, readOnce, type Sample } from "./read-once.ts";

/** Measures one criterion, with its `retries` and `confirm`. */
export async function readCriterion(criterion: Criterion, bench: Bench): Promise<Reading> {
  const { id, retries = 0, check, measure } = criterion;
  const command = check ?? measure;
  if (command === undefined) return { criterion: id, passed: false, cause: "it has no command to measure it with" };
  for (let retried = 0; ; retried++) {
    const sample = await confirmed(criterion, command, bench);
    const passed = passes(criterion, sample) === true;
    if (passed || retried === retries || bench.signal?.aborted) {
      return { criterion: id, ...sample, passed, ...(passed && retried > 0 && { flaky: true }) };
    }
  }
}

/** The worst of `confirm` samples, so that one lucky reading is neither a pass nor progress. */
async function confirmed(criterion: Criterion, command: string, bench: Bench): Promise<Sample> {
  const target = readTarget(criterion.target);
  let worst = await readOnce(criterion, command, bench);
  for (let taken = 1; taken < (criterion.confirm ?? 1) && worst.passed !== false; taken++) {
    const sample = await readOnce(criterion, command, bench);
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
