import type { VERDICTS } from "@mission-ledger/session/events";
import type { Stats } from "@mission-ledger/session/intent/stats";

/** An agent's answer to a retro. */
export interface DriftVerdict {
  ts: string;
  /** The standing goal at the time. */
  task: string;
  verdict: (typeof VERDICTS)[number];
  cause: string | undefined;
}

/** What agent sessions add to a report. */
export interface Sessions {
  tasks: Stats["tasks"];
  verdicts: DriftVerdict[];
  /** Why some sessions could not be read. */
  unread: string[];
}

/** Each task's verdicts, oldest first. The task with the newest verdict comes first. */
export function verdictsByTask(verdicts: DriftVerdict[]): [task: string, verdicts: DriftVerdict[]][] {
  const byTask = new Map<string, DriftVerdict[]>();
  for (const verdict of verdicts.toSorted((one, other) => Date.parse(one.ts) - Date.parse(other.ts))) {
    const own = byTask.get(verdict.task) ?? [];
    own.push(verdict);
    byTask.delete(verdict.task);
    byTask.set(verdict.task, own);
  }
  return [...byTask].reverse();
}

/** The tasks that have a grade, the lowest mean first. */
export function gradedTasks({ tasks }: Sessions): Stats["tasks"] {
  return tasks.filter(({ graded }) => graded > 0).sort((one, other) => (one.mean ?? 0) - (other.mean ?? 0));
}

export function gradesOf({ series }: Stats["tasks"][number]): number[] {
  return series.flatMap(({ grade }) => grade ?? []);
}
