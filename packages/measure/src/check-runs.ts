import { readFileSync } from "node:fs";
import type { ApprovedMission, Criterion } from "@mission-ledger/core/schema/mission";
import { committedFiles, type GitAccess } from "@mission-ledger/git/committed-files";
import { ifExists } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import { logPath } from "./check-log.ts";
import { Memory } from "./memory.ts";
import type { MeasureContext, Site } from "./site.ts";
import type { TestList } from "./test-list.ts";

/** What the guards need of a criterion's newest run on some code. It is too long for the ledger. */
export interface CheckRun {
  passed: boolean;
  /** As its log has it: masked, and without its middle if it is very long. */
  output: string;
  /** From its JUnit report. */
  tests?: TestList | undefined;
}

/** Does nothing where a folder is measured as it is, since no guard looks there. */
export async function keepRun(
  criterion: Criterion,
  { logs, signal }: Site,
  context: MeasureContext | undefined,
  run: Omit<CheckRun, "output">,
): Promise<void> {
  if (!context?.repository || context.commit === undefined || signal.aborted) return;
  const code = await committedFiles(context.repository, context.commit);
  const output = ifExists(() => readFileSync(logPath(logs, criterion.id), "utf8")) ?? "";
  if (code) runsOf(context.memory, context.state.approval.mission, criterion).set(code, { ...run, output });
}

export async function keptRun(
  { memory, repository, mission }: { memory: LocalFolder; repository: GitAccess; mission: ApprovedMission },
  criterion: Criterion,
  commit: string,
): Promise<CheckRun | undefined> {
  const code = await committedFiles(repository, commit);
  return code === undefined ? undefined : runsOf(memory, mission, criterion).get(code);
}

function runsOf(memory: LocalFolder, { setup, carry }: ApprovedMission, criterion: Criterion): Memory<CheckRun> {
  const { id, check, measure, junit, target } = criterion;
  return new Memory(memory, ["runs", id, check, measure, junit, target, setup, carry]);
}
