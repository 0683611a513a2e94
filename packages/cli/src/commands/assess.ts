import { oneLine } from "@mission-ledger/core/plain";
import { listed } from "@mission-ledger/core/words";
import { showDuration, showObservation } from "@mission-ledger/views/values";
import { measured } from "../appended.ts";
import { type Call, UsageError } from "../call.ts";
import { folderOf } from "../open.ts";
import { warn } from "../output.ts";
import { readResults } from "../results.ts";
import { interruptedExit, watching, watchSignals } from "../signals.ts";
import type { Answer } from "../spec.ts";

export async function assess(call: Call): Promise<Answer> {
  const source = call.text("results");
  if (source !== undefined && call.flag("dry-run"))
    throw new UsageError("--dry-run measures and --results doesn't: give one of them.");
  if (call.flag("dry-run")) return dryRun(call);
  const folder = folderOf(call);
  if (source !== undefined) {
    folder.home.requirePerson();
    return measured(call, await folder.assess({ results: await readResults(source) }));
  }
  const watch = watching();
  const events = await folder.assess(watch);
  const exit = interruptedExit(watch);
  return exit && events.length === 0 ? { json: { events }, exit } : measured(call, events);
}

async function dryRun(call: Call): Promise<Answer> {
  const watch = watchSignals();
  const { results, unmeasured, warnings } = await folderOf(call).dryRun(watch);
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
