import { mkdirSync } from "node:fs";
import { DEFAULT_CHECK_TIMEOUT } from "@mission-ledger/core/defaults";
import { kindOf, methodOf } from "@mission-ledger/core/method";
import { passes } from "@mission-ledger/core/results";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { distance, isOpenEnded, readTarget } from "@mission-ledger/core/schema/target";
import { durationMs } from "@mission-ledger/core/time";
import { OutputLog } from "@mission-ledger/system/output";
import { endingText, hasSucceeded, runProcess, watchTimeLimit } from "@mission-ledger/system/process";
import { refusedText } from "@mission-ledger/system/sandbox";
import { logPath } from "./check-log.ts";
import { failure, type Meter, type Sample } from "./meters.ts";
import type { Site } from "./site.ts";

/** Runs a criterion's command once. */
export async function runCommand(criterion: Criterion, meter: Meter, site: Site): Promise<Sample> {
  const { id, timeout = DEFAULT_CHECK_TIMEOUT } = criterion;
  const { directory, env, sandbox, logs, signal, mark } = site;
  const method = methodOf(criterion);
  if (!("command" in method)) return failure("it has no command to measure it with");
  const { command } = method;
  mkdirSync(logs, { recursive: true });
  const log = new OutputLog(logPath(logs, id));
  const limit = { ms: durationMs(timeout), clock: "awake" } as const;
  // The time limit covers the reading of the output too.
  const over = new AbortController();
  const end = (): void => over.abort();
  const cancelLimit = watchTimeLimit(limit, end);
  signal.addEventListener("abort", end);
  try {
    const onOutput = (chunk: Buffer, stream: "stdout" | "stderr"): void => {
      log.add(chunk, stream);
      meter.add?.(chunk, stream);
    };
    const refused: string[] = [];
    const onRefused = (host: string): unknown => refused.push(host);
    const ending = await runProcess({
      command,
      cwd: directory,
      env,
      sandbox,
      limit,
      signal,
      mark,
      onOutput,
      onRefused,
    });
    if (refused.length > 0 && !hasSucceeded(ending)) {
      log.add(Buffer.from(refusedText(refused)), "stderr");
      site.onRefused?.(id, refused);
    }
    if (ending.how === "exited") return await meter.sample(ending.code, over.signal);
    return failure(ending.how === "timeout" ? `timeout after ${timeout}` : endingText(ending));
  } finally {
    cancelLimit();
    signal.removeEventListener("abort", end);
    log.close();
  }
}

/** One reading, from as many samples as a criterion's `retries` and `confirm` ask for. */
export async function sampled(
  criterion: Criterion,
  signal: AbortSignal,
  take: () => Promise<Sample>,
): Promise<Reading> {
  const { id, retries = 0, confirm = 1 } = criterion;
  const isCheck = kindOf(criterion) !== "measure";
  for (let retried = 0; ; retried++) {
    const sample = await worstOf(criterion, signal, take);
    const passed = passes(criterion, sample) === true;
    // With no finish line, any number is an answer.
    const isAnswered = passed || (sample.value !== undefined && isOpenEnded(readTarget(criterion.target)));
    if (isAnswered || retried === retries || signal.aborted) {
      const runs = isCheck && passed && confirm > 1 && { runs: confirm };
      return { criterion: id, ...sample, passed, ...runs, ...(isAnswered && retried > 0 && { flaky: true }) };
    }
  }
}

/** The worst of `confirm` samples, so that one lucky reading is neither a pass nor progress. */
async function worstOf(criterion: Criterion, signal: AbortSignal, take: () => Promise<Sample>): Promise<Sample> {
  const target = readTarget(criterion.target);
  const badness = ({ passed, value }: Sample): number =>
    passed === false ? Number.POSITIVE_INFINITY : value === undefined || !target ? 0 : distance(value, target);
  let worst = await take();
  for (let taken = 1; taken < (criterion.confirm ?? 1) && worst.passed !== false && !signal.aborted; taken++) {
    const sample = await take();
    if (badness(sample) > badness(worst)) worst = sample;
  }
  return worst;
}
