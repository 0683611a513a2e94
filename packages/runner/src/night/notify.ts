import { problem } from "@mission-ledger/core/problem";
import { Tail } from "@mission-ledger/system/output";
import { withGrace } from "@mission-ledger/system/pause";
import { endingText, hasSucceeded, runProcess } from "@mission-ledger/system/process";
import { maskFields } from "@mission-ledger/system/secrets";
import { blocked, type Step } from "@mission-ledger/tick/step";

const LIMIT_MS = 60_000;
/** A run that is told to stop still tells of it, and must be gone in ten seconds. */
const WHEN_STOPPING_MS = 2500;
const GRACE_MS = 200;
const OUTPUT_BYTES = 4096;

/** Runs a person's command with the last step on stdin. Returns what went wrong, which changes nothing about the run. */
export async function notify(command: string, cwd: string, step: Step, stop: AbortSignal): Promise<string | undefined> {
  const output = new Tail(OUTPUT_BYTES);
  // The step that would have come next is no news to someone whose night has just ended.
  const isCutShort = stop.aborted && step.action !== "DONE" && step.action !== "BLOCKED";
  const by = typeof stop.reason === "string" ? ` by ${stop.reason}` : "";
  const told = isCutShort
    ? blocked(problem("interrupted", `The run was interrupted${by}. Its work is kept.`, "mission run"))
    : step;
  const input = `${JSON.stringify(maskFields(told))}\n`;
  const ending = await withGrace(stop, WHEN_STOPPING_MS, (signal) =>
    runProcess({
      signal,
      graceMs: GRACE_MS,
      command,
      cwd,
      input,
      limit: { ms: LIMIT_MS, clock: "awake" },
      onOutput: (chunk) => output.add(chunk),
    }),
  );
  return hasSucceeded(ending)
    ? undefined
    : `The --notify command failed (${endingText(ending)}). ${output.text()}`.trim();
}
