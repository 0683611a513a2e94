import { isOpinion, kindOf, methodOf } from "@mission-ledger/core/method";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { keepRun } from "./check-runs.ts";
import { runCommand, sampled } from "./command.ts";
import type { Judged } from "./judge.ts";
import { outputMeter } from "./meters.ts";
import type { MeasureContext, Measured, Site } from "./site.ts";

/** Measures criteria one after another. Every kind of workspace, the dry run and the audit measure through this. */
export async function measureCriteria(criteria: Criterion[], site: Site, history?: MeasureContext): Promise<Measured> {
  const readings: Reading[] = [];
  for (const criterion of criteria.filter(hasCommand)) {
    if (site.signal.aborted) return { readings };
    site.tell({ type: "measuring", criterion: criterion.id });
    const reading = await readCommand(criterion, site, history);
    readings.push(reading);
    // A report's reader keeps its own, with the tests.
    if (kindOf(criterion) !== "junit") await keepRun(criterion, site, history, { passed: reading.passed === true });
    await site.afterEach?.(criterion, reading);
  }
  const judged = criteria.filter((criterion): criterion is Judged => kindOf(criterion) === "judge");
  if (judged.length === 0 || site.signal.aborted) return { readings };
  const { readVerdicts } = await import("./judge.ts");
  const verdicts = await readVerdicts(judged, site, history, { othersPass: readings.every(({ passed }) => passed) });
  const byId = new Map([...readings, ...verdicts.readings].map((reading) => [reading.criterion, reading]));
  return { ...verdicts, readings: criteria.flatMap(({ id }) => byId.get(id) ?? []) };
}

/** As against a person's or a model's opinion. */
export function hasCommand(criterion: Criterion): boolean {
  return !isOpinion(criterion);
}

async function readCommand(criterion: Criterion, site: Site, history: MeasureContext | undefined): Promise<Reading> {
  const method = methodOf(criterion);
  if (method.kind === "junit")
    return (await import("./junit.ts")).readTests({ ...criterion, junit: method.report }, site, history);
  return sampled(criterion, site.signal, () => runCommand(criterion, outputMeter(criterion), site));
}
