import { text as readStream } from "node:stream/consumers";
import { MAX_LINE_BYTES } from "@mission-ledger/core/limits";
import { oneLine } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Reading } from "@mission-ledger/core/schema/commands";
import { listed } from "@mission-ledger/core/words";
import { assessSupplied, assess as measureAndRecord } from "@mission-ledger/runner/assess/assess";
import { readText } from "@mission-ledger/system/files";
import { showDuration, showObservation } from "@mission-ledger/views/values";
import { measured } from "../appended.ts";
import type { Call } from "../call.ts";
import { UsageError } from "../call.ts";
import { homeOf } from "../home.ts";
import { warn } from "../output.ts";
import { requirePerson } from "../person.ts";
import { interruptedExit, watchSignals } from "../signals.ts";
import type { Answer } from "../spec.ts";

export async function assess(call: Call): Promise<Answer> {
  const source = call.text("results");
  if (source !== undefined && call.flag("dry-run"))
    throw new UsageError("--dry-run measures and --results doesn't: give one of them.");
  if (call.flag("dry-run")) return dryRun(call);
  if (source !== undefined) {
    requirePerson(call);
    return measured(call, await assessSupplied(homeOf(call), await readResults(source)));
  }
  const [home, watch] = [homeOf(call), watchSignals()];
  const events = (await home.usesCheckouts((await home.approvedState()).approval.mission))
    ? await (await import("@mission-ledger/runner/night/run")).assessOnce(home, watch)
    : await measureAndRecord(home, watch);
  const exit = interruptedExit(watch);
  return exit && events.length === 0 ? { json: { events }, exit } : measured(call, events);
}

async function dryRun(call: Call): Promise<Answer> {
  const watch = watchSignals();
  const { results, unmeasured, warnings } = await (await import("@mission-ledger/authoring/dry-run/dry-run")).dryRun(
    homeOf(call),
    watch,
  );
  warnings.forEach(warn);
  const width = Math.max(...results.map(({ criterion }) => criterion.length));
  const rows = results.map(({ criterion, passed = false, value, target, cause, ms, log }) => {
    const reading =
      value === undefined ? cause && `${cause}; see ${log}` : `${showObservation(value)}, target ${target}`;
    return [passed ? "pass" : "FAIL", criterion.padEnd(width), showDuration(ms).padStart(6), oneLine(reading ?? "")]
      .join("  ")
      .trimEnd();
  });
  if (unmeasured.length > 0) rows.push(`Left to a judge or a person: ${oneLine(listed(unmeasured))}.`);
  return { json: { results, warnings }, text: rows.join("\n"), exit: interruptedExit(watch) };
}

/** The gate checks what is in the array. */
async function readResults(source: string): Promise<Reading[]> {
  const name = source === "-" ? "stdin" : source;
  const invalid = (why: string): RefusalError => new RefusalError(problem("invalid-results", `${name} ${why}.`));
  const read = source === "-" ? { text: await readStream(upToLimit(process.stdin)) } : readText(source, MAX_LINE_BYTES);
  if (!read) throw new UsageError(`--results names ${source}, which does not exist.`);
  if ("error" in read) throw invalid(read.error);
  try {
    const given = JSON.parse(read.text);
    return given?.results ?? given;
  } catch (error) {
    throw invalid(`is not JSON: ${(error as SyntaxError).message}`);
  }
}

async function* upToLimit(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_LINE_BYTES)
      throw new RefusalError(problem("invalid-results", "stdin is larger than the limit of 1 MiB."));
    yield chunk;
  }
}
