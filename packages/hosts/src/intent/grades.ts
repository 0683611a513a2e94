import { join } from "node:path";
import { RefusalError } from "@mission-ledger/core/problem";
import type { Contract } from "@mission-ledger/session/contracts";
import { type Grade, grade } from "@mission-ledger/session/events";
import { addToSprintContracts, noSprintContracts, type SprintContract } from "@mission-ledger/session/intent/sprints";
import { gradeRow } from "@mission-ledger/session/intent/stats";
import { realDisk, withFile, writeAll } from "@mission-ledger/system/files";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { linkProblem, refuseLinks } from "../confine.ts";
import { masked } from "../masked.ts";
import { missionLedgerIn } from "../mission.ts";
import { listSessions } from "../resolve.ts";
import { ledgerOf, type SessionLedger, sessionsFolder } from "../session.ts";

export { statsOf } from "@mission-ledger/session/intent/stats";

/** The grades that no ledger holds: those of pruned sessions, and of contract files made elsewhere. */
const KEPT = "grades.jsonl";

/** Every grade in a project: its sprints', its sessions' and those kept. A ledger that can't be read is named and passed over. */
export async function allGrades(root: string): Promise<{ grades: Grade[]; unread: string[] }> {
  const linked = linkProblem(root);
  if (linked) return { grades: [], unread: [linked.message] };
  const { sessions, damaged } = await listSessions(root);
  const unread = damaged.map(({ key, message }) => `Session ${key}: ${message}`);
  const orNone = (error: unknown): Grade[] => {
    if (!(error instanceof RefusalError)) throw error;
    unread.push(error.message);
    return [];
  };
  const sources = [keptGrades(root)];
  for (const { key } of sessions) sources.push(await gradesIn(ledgerOf(sessionsFolder(root), key)).catch(orNone));
  sources.push(await sprintContracts(root).then((contracts) => rowsOf([...contracts.values()]), orNone));
  // A kept grade may have been given again since, or its session may still be there. The last one stands.
  const byContract = sources.flat().map((row) => [JSON.stringify([row.session_id, row.created_at, row.task_id]), row]);
  return { grades: [...new Map(byContract as [string, Grade][]).values()], unread };
}

/** Call it before a session's ledger is removed. */
export async function keepGrades({ root, ledger }: { root: string; ledger: SessionLedger }): Promise<void> {
  keep(root, await gradesIn(ledger));
}

export function keep(root: string, grades: Grade[]): void {
  if (grades.length === 0) return;
  // The first newline ends a line that a crash cut short.
  const lines = Buffer.from(`\n${grades.map((row) => JSON.stringify(masked(row))).join("\n")}`);
  withFile(realDisk, localOf(root).place(KEPT), "a", (fd) => {
    writeAll(realDisk, fd, lines);
    realDisk.fsyncSync(fd);
  });
}

export async function sprintContracts(root: string): Promise<Map<string, SprintContract>> {
  return (await missionLedgerIn(root).history({ start: noSprintContracts, add: addToSprintContracts })).contracts;
}

async function gradesIn(ledger: SessionLedger): Promise<Grade[]> {
  const state = await ledger.state();
  const { declared, goal, replaced } = state.contracts;
  const wasCleared = goal !== null && state.goal === null;
  if (replaced === 0 && !wasCleared) return rowsOf([declared, goal].filter((contract) => contract !== null));
  const { contracts } = await ledger.history({
    start: () => ({ contracts: new Map<string, Contract>(), ofGoal: "" }),
    add: (found, { id, type, data }) => {
      if (type === "contract.opened") found.contracts.set(id, { intent: data.intent, outcome: null });
      if (type === "contract.opened" && data.origin === "goal") found.ofGoal = id;
      if (type === "contract.scored")
        Object.assign(found.contracts.get(data.contract) ?? {}, { outcome: data.outcome });
      // A goal that moves is graded where it ends, though this session's end may have graded it too.
      if (type === "goal.cleared" && data.movedTo !== undefined) found.contracts.delete(found.ofGoal);
    },
  });
  return rowsOf([...contracts.values()]);
}

function rowsOf(contracts: Contract[]): Grade[] {
  return contracts.flatMap(({ intent, outcome }) => (outcome ? [gradeRow(intent, outcome)] : []));
}

function keptGrades(root: string): Grade[] {
  return (localOf(root).read(KEPT) ?? "").split("\n").flatMap((line) => {
    try {
      return [grade.parse(JSON.parse(line))];
    } catch {
      return [];
    }
  });
}

function localOf(root: string): LocalFolder {
  refuseLinks(root);
  return new LocalFolder(join(root, ".mission/local"));
}
