import { counted } from "@mission-ledger/core/words";
import { endProcesses } from "../process/strays.ts";
import type { Shift } from "../shift.ts";
import { readResultFile } from "./files.ts";
import { returnToBranch, tidyGit } from "./guard-branch.ts";
import { LedgerGuard } from "./guard-ledger.ts";
import { dropRecord, readRecord, resultPath, type SprintRecord } from "./record.ts";
import { closeSprint, commitSprint, putFilesBack } from "./settle.ts";

const DIED = "Its runner died, and the next one closed it.";

/** Clears up after a shift that was killed: ends its processes, undoes its agent's damage, and closes its sprint. */
export async function recover(shift: Shift): Promise<void> {
  const { workspace, checkout, safe, deadMark } = shift;
  if (deadMark === undefined) return;
  const ended = await endProcesses({ mark: deadMark });
  if (ended > 0) shift.warn(`Ended ${counted(ended, "process", "processes")} that a killed run had left behind.`);

  const record = readRecord(safe);
  const guard = new LedgerGuard(workspace, safe);
  if (checkout && record) await tidyGit(checkout, record.startedAt);
  // With the agent long gone, it may as well be a person who has moved HEAD since.
  const wandered = ended > 0 && checkout && record?.git ? returnToBranch(checkout, record.git) : undefined;
  await guard.restore();
  const read = await workspace.ledger.read();
  const orphaned = "code" in read ? [] : read.value.sprints.filter(({ owner }) => owner === deadMark);
  for (const { id } of orphaned) {
    const events = await (record?.sprint === id
      ? settleRecorded(shift, record, wandered)
      : closeSprint(shift, { sprint: id }, { outcome: "aborted" }, [DIED]));
    await shift.tell({ type: "appended", events });
  }
  // Closed as expired meanwhile, by a `tick` loop. Its work is still nobody else's.
  if (record && !orphaned.some(({ id }) => id === record.sprint)) await commitSprint(shift, record, "work");
  guard.end();
  if (record) dropRecord(safe, record);
}

async function settleRecorded(
  shift: Shift,
  record: SprintRecord,
  wandered: string | undefined,
): ReturnType<typeof closeSprint> {
  const { note, usd, tokens } = readResultFile(resultPath(record)).result;
  const tampered = await putFilesBack(shift, record);
  const uncommitted = await commitSprint(shift, record, "work");
  return closeSprint(shift, record, { outcome: tampered ? "failed" : "aborted", note, usd, tokens }, [
    tampered,
    DIED,
    wandered,
    uncommitted,
  ]);
}
