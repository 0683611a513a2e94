import { isOpinion, kindOf, methodOf } from "@mission-ledger/core/method";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { criterionState } from "@mission-ledger/core/state";
import { accessFrom, committedFiles } from "@mission-ledger/git/committed-files";
import { keepRun } from "./check-runs.ts";
import { runCommand, sampled } from "./command.ts";
import type { Judged } from "./judge-brief.ts";
import { outputMeter } from "./meters.ts";
import { type Repeat, Repeater } from "./repeater.ts";
import type { MeasureContext, Measured, Site } from "./site.ts";

/** Measures criteria one after another. Runs, the dry run and the audit all measure through this. */
export async function measureCriteria(criteria: Criterion[], site: Site, context?: MeasureContext): Promise<Measured> {
  const repeater = new Repeater(site, context);
  const read = new Map<string, Reading>();
  const measure = async (some: Criterion[]): Promise<void> => {
    for (const criterion of some) {
      if (site.signal.aborted) return;
      site.tell({ type: "measuring", criterion: criterion.id });
      const reading = await readCommand(criterion, site, context, (once) => repeater.repeat(criterion, once));
      read.set(criterion.id, reading);
      // A report's reader keeps its own, with the tests.
      if (kindOf(criterion) !== "junit") await keepRun(criterion, site, context, { passed: reading.passed === true });
      await site.afterEach?.(criterion, reading);
    }
  };
  await measure(criteria.filter(hasCommand));
  await measure(criteria.filter((criterion) => repeater.awaitsRetry(criterion)));
  const readings = [...read.values()];
  const judged = criteria.filter((criterion): criterion is Judged => kindOf(criterion) === "judge");
  if (judged.length === 0 || site.signal.aborted) return { readings };
  const { readVerdicts } = await import("./judge.ts");
  const verdicts = await readVerdicts(judged, site, context, readings);
  const byId = new Map([...readings, ...verdicts.readings].map((reading) => [reading.criterion, reading]));
  return { ...verdicts, readings: criteria.flatMap(({ id }) => byId.get(id) ?? []) };
}

/** As against a person's or a model's opinion. */
export function hasCommand(criterion: Criterion): boolean {
  return !isOpinion(criterion);
}

async function readCommand(
  criterion: Criterion,
  site: Site,
  context: MeasureContext | undefined,
  repeated: Repeat,
): Promise<Reading> {
  const method = methodOf(criterion);
  if (method.kind === "junit") {
    const { readTests } = await import("./junit.ts");
    return readTests({ ...criterion, junit: method.report }, site, context, repeated);
  }
  const readIn = (place: Site): Promise<Reading> =>
    sampled(criterion, site.signal, () => runCommand(criterion, outputMeter(criterion), place));

  let compared: Reading | undefined;
  const first = context && (await firstCommitFor(criterion, site, context));
  // In turns, so that a machine that grows busier or quieter favours neither commit.
  if (first)
    await context.checkOut?.(first, async (place) => {
      compared = await repeated(async () => {
        const { value } = await readIn({ ...site, ...place });
        return { ...(await readIn(site)), ...(value !== undefined && { atStart: [value] }) };
      });
    });
  return compared ?? repeated(() => readIn(site));
}

/** The commit that an open-ended number is to be compared with now, if git still has it. */
async function firstCommitFor({ id }: Criterion, site: Site, context: MeasureContext): Promise<string | undefined> {
  const { state, confirm, final, repository } = context;
  const commit = confirm || final ? criterionState(state, id)?.measured?.tuning?.commit : undefined;
  return commit && (await committedFiles(repository ?? accessFrom(site.directory), commit)) && commit;
}
