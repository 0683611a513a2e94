import { join } from "node:path";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { counted } from "@mission-ledger/core/words";
import { tryGitSync } from "@mission-ledger/system/git";
import { endProcesses } from "@mission-ledger/system/strays";
import { noteLeftovers } from "../commits.ts";
import type { RunLease } from "../run-lease.ts";
import { readResultFile } from "./files.ts";
import { branchName, returnToBranch } from "./guard-branch.ts";
import { LedgerGuard } from "./guard-ledger.ts";
import { beat, changedAt, lastSignOfLife } from "./last-life.ts";
import { dropRecord, readRecord, resultPath, type SprintRecord } from "./record.ts";
import { tidyGit } from "./tidy-git.ts";
import { closeSprint, commitSprint, putFilesBack } from "./wrap-up.ts";

const DIED = "Its runner died, and the next one closed it.";

/** What the guards found, as sentences for the note. */
interface Findings {
  tampered?: string | undefined;
  others: (string | undefined)[];
}

/** Clears up after a lease that was killed: ends its processes, undoes its agent's damage, and closes its sprint. */
export async function recover(lease: RunLease): Promise<void> {
  const { home, safe, deadMark } = lease;
  if (deadMark === undefined) return;
  const ended = await endProcesses({ mark: deadMark });
  if (ended > 0) lease.warn(`Ended ${counted(ended, "process", "processes")} that a killed run had left behind.`);

  const record = readRecord(safe);
  const guard = new LedgerGuard(home, safe);
  const findings = record && (await clearUp(lease, record, guard, ended > 0));
  const read = await home.ledger.read();
  for (const { id } of "code" in read ? [] : read.value.sprints.filter(({ owner }) => owner === deadMark)) {
    const events = await (record?.sprint === id && findings
      ? closeRecorded(lease, record, findings)
      : closeSprint(lease, { sprint: id }, { outcome: "aborted" }, [DIED]));
    await lease.tell({ type: "appended", events });
  }
  guard.end();
  if (record) dropRecord(safe, record);
}

async function clearUp(
  lease: RunLease,
  record: SprintRecord,
  guard: LedgerGuard,
  wasAlive: boolean,
): Promise<Findings> {
  const { checkout, safe } = lease;
  const lastLife = wasAlive ? Number.POSITIVE_INFINITY : lastSignOfLife(safe, record.startedAt);
  const isLater = (path: string): boolean => (changedAt(path) ?? 0) > lastLife;
  checkout?.spared.resume(record.git?.spared ?? []);
  if (pathsAtStake(lease, record).some(isLater)) {
    // A person has been here since. Nothing is put back or committed: the pins and `dirty-tree` take it from here.
    requireSprintsBranch(lease, record);
    await guard.restore();
    if (checkout) noteLeftovers(lease, checkout, (path) => !isLater(join(checkout.top, path)));
    return { others: [] };
  }
  beat(safe, "settling");
  const conflicted = await tidyGit(lease, record);
  const wandered = checkout && record.git && returnToBranch(checkout, record.git);
  await guard.restore();
  const tampered = await putFilesBack(lease, record);
  beat(safe, "settling");
  return { tampered, others: [conflicted, wandered, await commitSprint(lease, record, "work")] };
}

/** All that clearing up could change. HEAD's log stands for commits and switches. */
function pathsAtStake({ home, checkout }: RunLease, { kept }: SprintRecord): string[] {
  const guarded = kept.files.map(([path]) => join(home.root, path));
  if (!checkout) return guarded;
  const uncommitted = checkout.uncommitted().work.map(({ path }) => join(checkout.top, path));
  return [...guarded, ...uncommitted, join(checkout.gitDir, "HEAD"), join(checkout.gitDir, "logs/HEAD")];
}

/** The killed run's ledger must not be put back onto a branch that has nothing to do with it. */
function requireSprintsBranch({ checkout }: RunLease, { git }: SprintRecord): void {
  if (!checkout || git?.branch === undefined || checkout.position().branch === git.branch) return;
  const isElsewhere =
    tryGitSync(checkout.top, ["rev-parse", "--verify", git.branch]).ok && !checkout.isAncestor(git.branch, "HEAD");
  if (!isElsewhere) return;
  const name = branchName(git.branch);
  throw new RefusalError(
    problem(
      "sprint-elsewhere",
      `A killed run left a sprint open on ${name}. Run there first, to close it.`,
      `git switch ${name}`,
    ),
  );
}

function closeRecorded(lease: RunLease, record: SprintRecord, { tampered, others }: Findings): Promise<LedgerEvent[]> {
  const { note, usd, tokens } = readResultFile(resultPath(record)).result;
  return closeSprint(lease, record, { outcome: tampered ? "failed" : "aborted", note, usd, tokens }, [
    tampered,
    DIED,
    ...others,
  ]);
}
