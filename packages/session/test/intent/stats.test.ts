import { expect, it } from "vitest";
import { statsOf } from "../../src/intent/stats.ts";

const picks = (task_id, category, ...grades) =>
  grades.map((grade, index) => ({
    session_id: `${task_id}-${index}`,
    created_at: `2027-01-0${9 - index}T00:00:00Z`,
    task_id,
    category,
    state: grade === null ? "no_journal" : "completed_full",
    grade,
    pivoted: grade === 0.2,
  }));

it("flags a task from its third pick, while its mean is under 0.6", () => {
  const { flagged } = statsOf([
    ...picks("twice", null, 0, 0),
    ...picks("borderline", null, 0.5, 0.6, 0.7),
    ...picks("ungraded", null, null, null, null),
    ...picks("__proto__", null, 0.5, 0.6, 0.6),
  ]);
  expect(flagged).toEqual(["__proto__"]);
});

it("keeps a missing grade out of the means, and puts the series in order of time", () => {
  const [task] = statsOf(picks("login", "code", 1, null, 0.2)).tasks;
  expect(task).toMatchObject({ count: 3, graded: 2, mean: 0.6, pivot_share: 0.5 });
  expect(task.series.map(({ grade }) => grade)).toEqual([0.2, null, 1]);
});

it("counts a category's synonyms as one", () => {
  const { categories } = statsOf([...picks("a", "Documentation", 1), ...picks("b", "docs", 0), ...picks("c", null, 1)]);
  expect(categories).toMatchObject([{ category: "docs", count: 2, mean: 0.5 }]);
});
