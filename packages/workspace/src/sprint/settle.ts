import { join, relative } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { listed } from "@mission-ledger/core/words";
import type { AgentResult } from "@mission-ledger/engine/agent-result";
import { SAVED } from "@mission-ledger/system/local-folder";
import { type Measurement, measure } from "../measure/assess.ts";
import type { RunLease } from "../run-lease.ts";
import { leftOutPaths, leftOutSentence } from "../unignored.ts";
import { readResultFile } from "./files.ts";
import { returnToBranch } from "./guard-branch.ts";
import type { LedgerGuard } from "./guard-ledger.ts";
import { type Verdict, verdictOf } from "./outcome.ts";
import { resultPath, type SprintRecord } from "./record.ts";
import { revertTo } from "./revert.ts";
import { condemnation } from "./rollback.ts";
import type { AgentRun } from "./run-agent.ts";
import { tidyGit } from "./tidy-git.ts";
import { closeSprint, commitSprint, putFilesBack } from "./wrap-up.ts";

export interface SprintDone {
  events: LedgerEvent[];
  /** Taken for `rollback`, of files that were then left as they are. It can be recorded without measuring again. */
  measurement: Measurement | undefined;
}

interface EndedSprint {
  before: ApprovedState;
  record: SprintRecord;
  guard: LedgerGuard;
  run: AgentRun;
  hasChangedFiles: () => boolean;
}

/** Applies the guards to what an agent left, commits it, and closes its sprint. */
export async function settle(lease: RunLease, ended: EndedSprint): Promise<SprintDone> {
  const { home, checkout } = lease;
  const { record, guard, run, hasChangedFiles } = ended;
  await guard.follow();
  const conflicted = await tidyGit(lease, record);
  const wandered = checkout && record.git && returnToBranch(checkout, record.git);
  const rewound = (await guard.restore()) ? "It rewound or damaged the ledger, which was put back." : undefined;
  const { result: written, complaint } = readResultFile(resultPath(record));
  const verdict = verdictOf({ ...run, written, hasChangedFiles, now: home.now() });
  const tampered = await putFilesBack(lease, record);
  const wasLeftOut = new Set(leftOutPaths(lease));
  const uncommitted = await commitSprint(lease, record, "work");
  const { measurement, overruled } = await rollBackIfHarmful(lease, ended);
  const leftOut = leftOutSentence(leftOutPaths(lease).filter((path) => !wasLeftOut.has(path)));

  const isSpoilt = tampered !== undefined || (conflicted !== undefined && verdict.outcome === "done");
  const { outcome, retryAt }: Verdict = isSpoilt ? { outcome: "failed" } : (overruled ?? verdict);
  // A host's own count outranks what its model writes in a file.
  const { usd = written.usd, tokens = written.tokens } = run.host;
  const result: AgentResult = { outcome, retryAt, usd, tokens, note: written.note ?? run.host.note };
  const remarks = [
    tampered,
    overruled?.because,
    verdict.because,
    conflicted,
    wandered,
    rewound,
    uncommitted,
    leftOut,
    complaint,
  ];
  return { events: await closeSprint(lease, record, result, remarks), measurement };
}

/** A measurement that condemns a sprint is not recorded, or what the sprint happened to fix would count as a regression. */
async function rollBackIfHarmful(
  lease: RunLease,
  { before, record, hasChangedFiles }: EndedSprint,
): Promise<{ measurement?: Measurement; overruled?: Verdict }> {
  const { home, checkout } = lease;
  const tree = record.git?.revertTo;
  if (!checkout || tree === undefined) return {};
  const state = await home.ledger.state();
  if (state.baseline?.id !== before.baseline.id) return {};
  const measurement = await measure(home, state as ApprovedState, lease);
  if (!measurement)
    return { overruled: { outcome: "aborted", because: "Its work was not measured, so it was not rolled back." } };
  const harm = condemnation(before, record.gap, measurement.results);
  if (!harm) return { measurement };
  // Not among the sprint's other files, which are deleted in time: there is no other copy of these.
  const aside = home.local.place(join(SAVED, record.sprint));
  const setAside = revertTo(checkout, tree, aside);
  const saved = relative(home.root, aside);
  const moved = setAside.length > 0 ? ` Files that no commit holds were moved to ${saved}: ${listed(setAside)}.` : "";
  await commitSprint(lease, record, "revert work");
  const remains = hasChangedFiles()
    ? " Some changes remain: git reverts none in a submodule, a nested repository or a file that it is told to overlook."
    : "";
  return { overruled: { outcome: "failed", because: `Rolled back: ${harm}.${moved}${remains}` } };
}
