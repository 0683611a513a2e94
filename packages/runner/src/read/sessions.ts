import { RefusalError } from "@mission-ledger/core/problem";
import { allGrades, statsOf } from "@mission-ledger/hosts/intent/grades";
import { listSessions } from "@mission-ledger/hosts/resolve";
import { ledgerOf, type SessionLedger, sessionsFolder } from "@mission-ledger/hosts/session";
import type { History } from "@mission-ledger/views/history/history";
import type { DriftVerdict, Sessions } from "@mission-ledger/views/report/sessions";

/** The grades and drift verdicts of sessions. A damaged session is named, and takes no other with it. */
export async function readSessions(root: string, { sprints }: History): Promise<Sessions> {
  const { grades, unread } = await allGrades(root);
  const verdicts: DriftVerdict[][] = [];
  for (const { id, key } of (await listSessions(root)).sessions) {
    try {
      verdicts.push(await verdictsIn(ledgerOf(sessionsFolder(root), key), id));
    } catch (error) {
      if (!(error instanceof RefusalError)) throw error;
      unread.push(`Session ${key}: ${error.message}`);
    }
  }
  // The page has what was measured of each sprint. A grade made from that would add nothing.
  const ofSessions = grades.filter(({ session_id }) => !sprints.has(session_id));
  return { tasks: statsOf(ofSessions).tasks, verdicts: verdicts.flat(), unread };
}

async function verdictsIn(ledger: SessionLedger, id: string): Promise<DriftVerdict[]> {
  const noGoal = `Session ${id}, with no goal`;
  const { verdicts } = await ledger.history({
    start: () => ({ task: noGoal, verdicts: [] as DriftVerdict[] }),
    add: (found, { type, data, ts }) => {
      if (type === "goal.set") found.task = data.text;
      if (type === "goal.cleared") found.task = noGoal;
      if (type === "retro.answered")
        found.verdicts.push({ ts, task: found.task, verdict: data.verdict, cause: data.cause });
    },
  });
  return verdicts;
}
