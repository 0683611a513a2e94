import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chooseLaunch } from "@mission-ledger/agents/choose";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { freshReport } from "@mission-ledger/core/fresh";
import type { CommandOf } from "@mission-ledger/core/schema/commands";
import type { OpenSprint } from "@mission-ledger/core/state";
import { shortId } from "@mission-ledger/core/words";
import { POLL_MS } from "@mission-ledger/system/pause";
import { commitLedger } from "../commits.ts";
import type { Survey } from "../git/checkout.ts";
import { unfinishedOperations } from "../git/unfinished.ts";
import type { RunLease } from "../run-lease.ts";
import { watchCleanFiles, watchFiles } from "./changed-files.ts";
import { forgetOldSprints } from "./files.ts";
import { keepFiles } from "./guard-files.ts";
import { LedgerGuard } from "./guard-ledger.ts";
import { beat, type Stage } from "./last-life.ts";
import { dropRecord, type SprintRecord, saveRecord } from "./record.ts";
import { markForRevert } from "./revert.ts";
import { runAgent } from "./run-agent.ts";
import { type SprintDone, settle } from "./settle.ts";

export interface SprintRequest {
  start: CommandOf<"startSprint">;
  /** A command to run in place of the mission's agent. */
  override?: string[];
  commits: boolean;
}

/** Starts the next sprint, runs the agent under the guards, and closes it. */
export async function execSprint(lease: RunLease, { start, override, commits }: SprintRequest): Promise<SprintDone> {
  const { home, checkout, safe } = lease;
  const launch = chooseLaunch(home.root, await home.approvedState(), override);
  const opened = await home.execute({ ...start, owner: lease.mark });
  const state = (await home.ledger.state()) as ApprovedState;
  const sprint = state.sprints.find(({ owner }) => owner === lease.mark);
  if (!sprint) return { events: opened, measurement: undefined };
  await lease.tell({ type: "appended", events: opened });

  // With the ledger committed, an agent's `git stash`, `git reset --hard` or `git commit -a` has nothing of it to take.
  if (checkout && commits) commitLedger(lease, checkout, `the start of sprint ${shortId(sprint.id)}`);
  const guard = new LedgerGuard(home, safe);
  await guard.begin();
  const survey = commits ? checkout?.survey() : undefined;
  const record = recordOf(lease, state, sprint, survey);
  saveRecord(safe, record);
  const cleanAt = survey?.isClean && record.git?.head;
  const hasChangedFiles = checkout && cleanAt ? watchCleanFiles(checkout, cleanAt) : watchFiles(home.root);

  let stage: Stage = "watching";
  const keepWatch = async (): Promise<unknown> => {
    beat(safe, stage);
    return stage === "watching" && guard.follow();
  };
  const watching = setInterval(() => void keepWatch().catch(() => undefined), POLL_MS);
  let settled: SprintDone;
  try {
    const run = await runAgent(lease, state, sprint, record, launch);
    stage = "settling";
    beat(safe, stage);
    settled = await settle(lease, { before: state, record, guard, run, hasChangedFiles });
  } finally {
    clearInterval(watching);
  }
  guard.end();
  dropRecord(safe, record);
  forgetOldSprints(home.local);
  await lease.tell({ type: "appended", events: settled.events });
  return { ...settled, events: [...opened, ...settled.events] };
}

/** There is a survey only if the sprint's work is to be committed. */
function recordOf(
  { home, checkout, safe }: RunLease,
  state: ApprovedState,
  sprint: OpenSprint,
  survey: Survey | undefined,
): SprintRecord {
  const commits = survey !== undefined;
  // Only a fresh report says how things stood before the sprint.
  const mayRevert = commits && state.approval.mission.rollback !== false && freshReport(state) !== undefined;
  return {
    sprint: sprint.id,
    gap: sprint.gap ?? "",
    startedAt: Date.now(),
    kept: keepFiles(home, state, safe),
    exchange: mkdtempSync(join(tmpdir(), "mission-sprint-")),
    git: checkout && {
      ...checkout.position(),
      commits,
      spared: checkout.spared.add(survey?.outsideGit ?? []),
      wasMidOperation: unfinishedOperations(checkout.gitDir).length > 0,
      revertTo: mayRevert ? markForRevert(checkout, survey) : undefined,
    },
  };
}
