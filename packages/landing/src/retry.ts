import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { brokenBy } from "@mission-ledger/core/rollback";
import type { Failures } from "@mission-ledger/core/schema/events";
import type { Retried } from "@mission-ledger/engine/workspace";
import { withThrowaway } from "@mission-ledger/git/checkouts/cache";
import { lastSetUp } from "@mission-ledger/git/checkouts/last-setup";
import { logPath } from "@mission-ledger/measure/check-log";
import { endOfLog, lastWords } from "@mission-ledger/system/output";
import { requireRoom } from "./full-disk.ts";
import type { Measurer } from "./measuring.ts";
import type { Run } from "./run.ts";

const SAID_BYTES = 64 * 1024;
const OUTPUTS_TOLD = 2;

/** One try of some suspects on the last commit where they worked, made as it was then. */
export async function retry(
  { source, context }: Run,
  measurer: Measurer,
  state: ApprovedState,
  suspects: Failures,
): Promise<Retried | undefined> {
  const { repository } = source;
  const { mission } = state.approval;
  // Checkouts keep what `setup` made while no manifest changes, so it may never have run on the commit of the report.
  const named = [suspects.setup ? lastSetUp(repository, mission.setup) : undefined, state.report?.commit];
  const found = await Promise.all(named.map((one) => one && repository.commitAt(one)));
  const commit = found.find(Boolean);
  if (!commit) return undefined;
  const logs = join(repository.cache, "checks", "retry");
  rmSync(logs, { recursive: true, force: true });
  mkdirSync(logs, { recursive: true });

  if (suspects.setup) {
    const failure = await withThrowaway(source, (checkout) =>
      checkout.ready(commit, mission, join(logs, ".setup.log")),
    );
    requireRoom(repository, failure?.detail);
    return context.signal.aborted ? undefined : { commit, setupFailed: failure !== undefined, output: failure?.detail };
  }

  // A copy, so that the tests which passed on that commit are still known after this try.
  const [kept, memory] = [join(repository.cache, "memory"), join(logs, ".memory")];
  if (existsSync(kept)) cpSync(kept, memory, { recursive: true });
  const request = { commit, tip: commit, logs, only: suspects.criteria, memory, isReused: true };
  const measured = await measurer.measure(state, request);
  if (!measured) return undefined;
  if (measured.setupFailure) return { commit, setupFailed: true, output: measured.setupFailure.detail };
  const { results } = measured.measurement;
  const outputs = brokenBy(state, results)
    .slice(0, OUTPUTS_TOLD)
    .map(
      ({ criterion, cause }) =>
        `${criterion}: ${lastWords(endOfLog(logPath(logs, criterion), SAID_BYTES) ?? "") || cause}`,
    );
  return { commit, results, output: outputs.join("\n") };
}
