import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { freshReport } from "@mission-ledger/core/fresh";
import type { CommandOf } from "@mission-ledger/core/schema/commands";
import type { OpenSprint } from "@mission-ledger/core/state";
import { shortId } from "@mission-ledger/core/words";
import type { AgentResult } from "@mission-ledger/ledger/agent-result";
import { POLL_MS } from "@mission-ledger/ledger/pause";
import { chooseLaunch } from "../agents/choose.ts";
import { commitLedger } from "../commits.ts";
import { type Measurement, measure } from "../measure/assess.ts";
import type { Shift } from "../shift.ts";
import { watchFiles } from "./changed-files.ts";
import { forgetOldSprints, readResultFile } from "./files.ts";
import { returnToBranch, tidyGit } from "./guard-branch.ts";
import { keepFiles } from "./guard-files.ts";
import { LedgerGuard } from "./guard-ledger.ts";
import { verdictOf } from "./outcome.ts";
import { dropRecord, resultPath, type SprintRecord, saveRecord } from "./record.ts";
import { condemnation, markForRevert, revertTo } from "./rollback.ts";
import { runAgent } from "./run-agent.ts";
import { closeSprint, commitSprint, putFilesBack } from "./settle.ts";

export interface SprintRequest {
  start: CommandOf<"startSprint">;
  /** A command to run in place of the mission's agent. */
  override?: string[];
  commits: boolean;
}

export interface SprintDone {
  events: LedgerEvent[];
  /** Taken for `rollback`, of files that were then left as they are. It can be recorded without measuring again. */
  measurement: Measurement | undefined;
}

/** Starts the next sprint, runs the agent under the guards, and closes it. */
export async function execSprint(shift: Shift, { start, override, commits }: SprintRequest): Promise<SprintDone> {
  const { workspace, checkout, safe } = shift;
  const launch = chooseLaunch(workspace.root, await workspace.approvedState(), override);
  const opened = await workspace.execute({ ...start, owner: shift.mark });
  const state = (await workspace.ledger.state()) as ApprovedState;
  const sprint = state.sprints.find(({ owner }) => owner === shift.mark);
  if (!sprint) return { events: opened, measurement: undefined };
  await shift.tell({ type: "appended", events: opened });

  // With the ledger committed, an agent's `git stash`, `git reset --hard` or `git commit -a` has nothing of it to take.
  if (checkout && commits) commitLedger(shift, checkout, `the start of sprint ${shortId(sprint.id)}`);
  const guard = new LedgerGuard(workspace, safe);
  await guard.begin();
  const record = recordOf(shift, state, sprint, commits);
  saveRecord(safe, record);
  const hasChangedFiles = watchFiles(workspace.root);

  const following = setInterval(() => void guard.follow().catch(() => undefined), POLL_MS);
  const run = await runAgent(shift, state, sprint, record, launch).finally(() => clearInterval(following));

  await guard.follow();
  if (checkout) await tidyGit(checkout, record.startedAt);
  const wandered = checkout && record.git && returnToBranch(checkout, record.git);
  const rewound = (await guard.restore()) ? "It rewound or damaged the ledger, which was put back." : undefined;
  const { result: written, complaint } = readResultFile(resultPath(record));
  const { because, ...verdict } = verdictOf({ ...run, written, hasChangedFiles, now: workspace.now() });
  const tampered = await putFilesBack(shift, record);
  const uncommitted = await commitSprint(shift, record, "work");
  const { measurement, undone } = await rollBackIfHarmful(shift, state, record);

  const result: AgentResult = {
    note: written.note ?? run.host.note,
    // A host's own count outranks what its model writes in a file.
    usd: run.host.usd ?? written.usd,
    tokens: run.host.tokens ?? written.tokens,
    ...(tampered || undone ? { outcome: "failed" } : verdict),
  };
  const closed = await closeSprint(shift, record, result, [
    tampered,
    undone,
    because,
    wandered,
    rewound,
    uncommitted,
    complaint,
  ]);
  guard.end();
  dropRecord(safe, record);
  forgetOldSprints(workspace.local);
  await shift.tell({ type: "appended", events: closed });
  return { events: [...opened, ...closed], measurement };
}

function recordOf(
  { workspace, checkout, safe }: Shift,
  state: ApprovedState,
  sprint: OpenSprint,
  commits: boolean,
): SprintRecord {
  // Only a fresh report says how things stood before the sprint.
  const mayRevert = commits && state.approval.mission.rollback !== false && freshReport(state) !== undefined;
  return {
    sprint: sprint.id,
    gap: sprint.gap ?? "",
    startedAt: Date.now(),
    kept: keepFiles(workspace, state, safe),
    exchange: mkdtempSync(join(tmpdir(), "mission-sprint-")),
    git: checkout && {
      branch: checkout.branch(),
      head: checkout.head(),
      commits,
      untrackedLogs: commits ? checkout.untrackedLogs() : [],
      revertTo: mayRevert ? markForRevert(checkout) : undefined,
    },
  };
}

/** A measurement that condemns a sprint is not recorded, or what the sprint happened to fix would count as a regression. */
async function rollBackIfHarmful(
  shift: Shift,
  before: ApprovedState,
  record: SprintRecord,
): Promise<{ measurement?: Measurement | undefined; undone?: string }> {
  const { workspace, checkout } = shift;
  const tree = record.git?.revertTo;
  if (!checkout || tree === undefined) return {};
  const state = await workspace.ledger.state();
  if (state.baseline?.id !== before.baseline.id) return {};
  const measurement = await measure(workspace, state as ApprovedState, shift);
  const harm = measurement && condemnation(before, record.gap, measurement.results);
  if (!harm) return { measurement };
  revertTo(checkout, tree);
  await commitSprint(shift, record, "revert work");
  return { undone: `Rolled back: ${harm}.` };
}
