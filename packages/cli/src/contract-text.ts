import { oneLine } from "@mission-ledger/core/plain";
import { counted, cut, listed } from "@mission-ledger/core/words";
import type { Contract } from "@mission-ledger/session/contracts";
import { DIMENSIONS } from "@mission-ledger/session/intent/score";
import { FLAG, type Stats, type Summary } from "@mission-ledger/session/intent/stats";
import { table } from "./table.ts";

const LATEST_SHOWN = 6;
const LONGEST_NAME = 60;

export function contractText({ intent, outcome }: Contract): string {
  const { session_id, task_id, category, target } = intent;
  const plan = `${session_id}: ${task_id ?? "no task"}${category ? ` (${category})` : ""}${target ? `, ${target}` : ""}`;
  if (!outcome) return `${oneLine(plan)}\nNot scored yet.`;
  const { state, grade, dimensions, deliverable_paths } = outcome;
  const rows = DIMENSIONS.map((name) => [
    `  ${name}`,
    figure(dimensions[name].score),
    oneLine(dimensions[name].evidence),
  ]);
  return [
    oneLine(plan),
    `${state}, ${grade === null ? "no grade" : `grade ${figure(grade)}`}`,
    table(rows),
    ...(deliverable_paths.length > 0 ? [oneLine(`Delivered: ${listed(deliverable_paths)}`)] : []),
  ].join("\n");
}

export function statsText({ count, graded, mean, tasks, categories, flagged }: Stats): string {
  if (count === 0) return "No contract has been scored yet.";
  const sections = [
    `${counted(count, "contract")}, ${graded} graded, mean ${figure(mean)}`,
    section(
      "Task",
      tasks.map((task) => [task.task_id, task]),
    ),
    section(
      "Category",
      categories.map((category) => [category.category, category]),
    ),
    flagged.length > 0 &&
      oneLine(`Flagged, picked ${FLAG.picks} times or more with a mean under ${FLAG.meanUnder}: ${flagged.join(", ")}`),
  ];
  return sections.filter(Boolean).join("\n\n");
}

function section(title: string, groups: [string, Summary][]): string | undefined {
  const rows = groups.map(([name, { count, mean, pivot_share, series }]) => [
    cut(oneLine(name), LONGEST_NAME),
    String(count),
    figure(mean),
    pivot_share === null ? "-" : `${Math.round(pivot_share * 100)}%`,
    series
      .slice(-LATEST_SHOWN)
      .map(({ grade }) => figure(grade))
      .join(" "),
  ]);
  return rows.length > 0 ? table([[title, "Count", "Mean", "Pivots", "Latest"], ...rows]) : undefined;
}

function figure(share: number | null): string {
  return share === null ? "-" : share.toFixed(2);
}
