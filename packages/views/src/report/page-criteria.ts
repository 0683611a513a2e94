import { readTarget, writeTarget } from "@mission-ledger/core/target";
import { listed } from "@mission-ledger/core/words";
import type { CriterionStatus } from "../status.ts";
import { byUrgency, firstAndNow, flagsOf, measuredText } from "../status-words.ts";
import { shortened } from "../values.ts";
import { chartSvg, type Mark, type Point, sampled, thinned } from "./chart.ts";
import { badge, html, type Markup, section } from "./markup.ts";
import type { Report } from "./report.ts";
import type { SizeBudget } from "./size-budget.ts";

const KEPT = "those that need a person first";
const ROWS = { what: "criteria", kept: KEPT, most: 1000, bytes: 700_000 };
const CHARTS = { what: "charts", kept: KEPT, most: 24, bytes: 1_000_000 };
/** Up to this many are in the mission's order, and all in view. */
const FEW = 20;

export function criteriaSection(report: Report, size: SizeBudget): Markup | undefined {
  const { criteria, report: newest, unpinned } = report.status;
  if (criteria.length === 0) return undefined;
  const ordered = criteria.length > FEW ? byUrgency(criteria) : criteria;
  const rows = size.fit(ordered, ROWS, criterionRow);
  const measured = ordered.filter(({ first, trend }) => first !== null || trend.some((one) => typeof one === "number"));
  const charts = size.fit(measured, CHARTS, (criterion) => criterionChart(report, criterion, size));
  return section(
    "criteria",
    "Criteria",
    html`<div${charts.length === 1 && html` class="beside"`}><div>${table(rows.slice(0, FEW))}
      ${rows.length > FEW && html`<details class="more"><summary>${rows.length - FEW} more criteria</summary>${table(rows.slice(FEW))}</details>`}
      <p class="faint">${newest ? `Measured ${measuredText(newest)}.` : "Nothing has been measured on this baseline."}
      ${unpinned.length > 0 && `Added under allowNew, and not pinned: ${shortened(listed(unpinned, 20), 2000)}.`}</p></div>
      ${charts.length > 0 && html`<div><div class="charts">${charts}</div>${LEGEND}</div>`}</div>`,
  );
}

const LEGEND = html`<p class="faint legend"><span><b class="dot">●</b> a sprint on it</span>
  <span><b class="diamond">◆</b> failed, aborted or broke something</span></p>`;

function table(rows: Markup[]): Markup {
  return html`<table class="criteria"><thead><tr><th>Criterion</th><th class="number">First</th><th class="number">Now</th>
    <th class="number">Target</th></tr></thead><tbody>${rows}</tbody></table>`;
}

function criterionRow(criterion: CriterionStatus): Markup {
  const { id, title, passed, target, cause } = criterion;
  const [first, now] = firstAndNow(criterion);
  const about = [title, cause].map((text) => text && html`<small>${shortened(text, 160)}</small>`);
  return html`<tr><th scope="row">${badge(passed === null ? "unknown" : passed ? "pass" : "fail")} ${shortened(id, 64)}
    ${flagsOf(criterion).map(badge)}${about}</th>
    <td class="number faint">${first}</td><td class="number">${now}</td><td class="number faint">${target}</td></tr>`;
}

function criterionChart({ history, costs }: Report, criterion: CriterionStatus, size: SizeBudget): Markup {
  const { id, target } = criterion;
  const place = history.state.baseline?.criteria.findIndex((one) => one.id === id) ?? 0;
  const readings = history.measurements.flatMap(({ sprints, results }): Point[] => {
    const { criterion: measured, value } = results[place] ?? {};
    return measured === id && value !== undefined ? [[sprints, value]] : [];
  });
  const marks: Mark[] = [];
  for (const { number = 0, after, closed, broke, measured } of costs.find(({ gap }) => gap === id)?.sprints ?? []) {
    if (typeof after !== "number" || measured?.data.baseline !== history.state.baseline?.id) continue;
    marks.push({ at: [number, after], isBad: closed?.data.outcome !== "done" || broke.length > 0 });
  }
  if ((history.state.baseline?.version ?? 1) > 1) size.note("Charts begin at the current baseline.");
  const bound = readTarget(target ?? undefined);
  const svg = chartSvg({
    line: thinned(readings, size),
    marks: sampled(marks, size),
    rule: bound && { at: bound.bound, label: `target ${writeTarget(bound)}` },
    xName: "sprints",
  });
  const [first, now] = firstAndNow(criterion);
  return html`<figure><figcaption><b>${shortened(id, 64)}</b> <span class="faint">${first} → ${now}</span></figcaption>
    <div role="img" aria-label="${shortened(id, 64)} went from ${first} to ${now}. Its target is ${target ?? "not set"}.">${svg}</div></figure>`;
}
