import { mkdirSync } from "node:fs";
import { DEFAULT_CHECK_TIMEOUT } from "@mission-ledger/core/defaults";
import { plain } from "@mission-ledger/core/plain";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { readNumber } from "@mission-ledger/core/target";
import { durationMs } from "@mission-ledger/core/time";
import { OutputLog, splitLines, Tail } from "@mission-ledger/system/output";
import { type Ending, endingText, hasSucceeded, runProcess } from "@mission-ledger/system/process";
import { logPath } from "./check-log.ts";
import type { Site } from "./criteria.ts";

const LONGEST_COUNTED_LINE = 64 * 1024;
const LAST_LINE_BYTES = 4096;
/** How a shell says that a program couldn't run, or was aborted, killed, segfaulted or terminated. */
const CUT_SHORT = [126, 127, 134, 137, 139, 143];

export type Sample = Pick<Reading, "passed" | "value" | "cause">;

/** Turns a command's output and ending into a sample. */
interface Meter {
  add(chunk: Buffer, stream: "stdout" | "stderr"): void;
  sample(ending: Ending): Sample;
}

/** Runs a criterion's command once. */
export async function readOnce(
  criterion: Criterion,
  command: string,
  { directory, env, logs, signal, mark }: Site,
): Promise<Sample> {
  const { timeout = DEFAULT_CHECK_TIMEOUT } = criterion;
  const meter = meterFor(criterion);
  mkdirSync(logs, { recursive: true });
  const log = new OutputLog(logPath(logs, criterion.id));
  const ending = await runProcess({
    command,
    cwd: directory,
    env,
    limit: { ms: durationMs(timeout), clock: "awake" },
    signal,
    mark,
    onOutput: (chunk, stream) => {
      log.add(chunk);
      meter.add(chunk, stream);
    },
  }).finally(() => log.close());
  if (ending.how === "exited") return meter.sample(ending);
  return failure(ending.how === "timeout" ? `timeout after ${timeout}` : endingText(ending));
}

function meterFor({ check, count }: Criterion): Meter {
  if (check === undefined) return count === undefined ? lastLineMeter() : countMeter(new RegExp(count));
  return {
    add: () => undefined,
    sample: (ending) => (hasSucceeded(ending) ? { passed: true } : failure(endingText(ending))),
  };
}

function lastLineMeter(): Meter {
  const tail = new Tail(LAST_LINE_BYTES);
  return {
    add: (chunk, stream) => void (stream === "stdout" && tail.add(chunk)),
    sample(ending: Ending): Sample {
      if (!hasSucceeded(ending)) return failure(endingText(ending));
      const lastLine =
        tail
          .bytes()
          .toString()
          .trim()
          .split(/[\r\n]/)
          .at(-1) ?? "";
      const value = readNumber(plain(lastLine).trim());
      return value === undefined
        ? failure("no number: the last line of stdout must be a plain number, alone")
        : { value };
    },
  };
}

function countMeter(pattern: RegExp): Meter {
  let value = 0;
  const countLine = (line: string): void => {
    if (pattern.test(plain(line))) value += 1;
  };
  const streams = {
    stdout: splitLines(LONGEST_COUNTED_LINE, countLine),
    stderr: splitLines(LONGEST_COUNTED_LINE, countLine),
  };
  return {
    add: (chunk, stream) => streams[stream].add(chunk),
    sample(ending: Ending): Sample {
      streams.stdout.end();
      streams.stderr.end();
      if (ending.how === "exited" && CUT_SHORT.includes(ending.code)) return failure(`crash: ${endingText(ending)}`);
      // A linter exits non-zero when it finds something. One that found nothing and still did has crashed.
      return value > 0 || hasSucceeded(ending)
        ? { value }
        : failure(`crash: ${endingText(ending)} with no matching line`);
    },
  };
}

function failure(cause: string): Sample {
  return { passed: false, cause };
}
