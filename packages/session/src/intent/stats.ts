import type { ContractOutcome, Grade, Intent } from "../events.ts";

const SAME_AS = new Map([
  ...["doc", "documentation", "content"].map((name) => [name, "docs"] as const),
  ...["bugfix", "bug fix", "bugfixes", "fix", "feature", "features", "coding"].map((name) => [name, "code"] as const),
]);

/** One name for all the spellings and synonyms of a category. A remark after the name is passed over. */
export function categoryGroup(category: string): string {
  const [name = ""] = category
    .normalize("NFKC")
    .replace(/^[^\p{L}\p{N}]+/u, "")
    .split(/[(),;.|/'\]—–#]| - /, 1);
  const spelled = name
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();
  return SAME_AS.get(spelled) ?? (spelled || category);
}

export interface Summary {
  /** Scored contracts, with a grade or without. */
  count: number;
  graded: number;
  mean: number | null;
  /** Of the graded ones, the share that changed route. */
  pivot_share: number | null;
  /** Oldest first. */
  series: Pick<Grade, "session_id" | "created_at" | "state" | "grade">[];
}

export interface Stats extends Omit<Summary, "series"> {
  tasks: (Summary & { task_id: string; flagged: boolean })[];
  categories: (Summary & { category: string })[];
  /** The tasks that keep being picked and keep going badly. */
  flagged: string[];
}

export const FLAG = { picks: 3, meanUnder: 0.6 };

export function gradeRow(intent: Pick<Intent, keyof Intent & keyof Grade>, outcome: ContractOutcome): Grade {
  const { session_id, created_at, task_id, category } = intent;
  const { state, grade, pivoted } = outcome;
  return { session_id, created_at, task_id, category, state, grade, pivoted };
}

export function statsOf(grades: Grade[]): Stats {
  const inOrder = [...grades].sort((one, other) => Date.parse(one.created_at) - Date.parse(other.created_at));
  const tasks = grouped(inOrder, ({ task_id }) => task_id).map(([task_id, summary]) => ({
    task_id,
    flagged: summary.count >= FLAG.picks && summary.mean !== null && summary.mean < FLAG.meanUnder,
    ...summary,
  }));
  const categories = grouped(inOrder, ({ category }) => category && categoryGroup(category));
  return {
    ...totals(inOrder),
    tasks,
    categories: categories.map(([category, summary]) => ({ category, ...summary })),
    flagged: tasks.filter(({ flagged }) => flagged).map(({ task_id }) => task_id),
  };
}

function grouped(grades: Grade[], keyOf: (grade: Grade) => string | null): [string, Summary][] {
  const groups = new Map<string, Grade[]>();
  for (const grade of grades) {
    const key = keyOf(grade);
    if (key === null) continue;
    const members = groups.get(key) ?? [];
    members.push(grade);
    groups.set(key, members);
  }
  return Array.from(groups, ([key, members]) => {
    const series = members.map(({ session_id, created_at, state, grade }) => ({
      session_id,
      created_at,
      state,
      grade,
    }));
    return [key, { ...totals(members), series }];
  });
}

function totals(grades: Grade[]): Omit<Summary, "series"> {
  const graded = grades.filter(({ grade }) => grade !== null);
  const meanOf = (value: (grade: Grade) => number): number | null =>
    graded.length === 0 ? null : rounded(graded.reduce((sum, grade) => sum + value(grade), 0) / graded.length);
  return {
    count: grades.length,
    graded: graded.length,
    mean: meanOf(({ grade }) => grade ?? 0),
    pivot_share: meanOf(({ pivoted }) => Number(pivoted)),
  };
}

export function rounded(share: number): number {
  return Math.round(share * 1000) / 1000;
}
