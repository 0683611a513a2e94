import { isOpenEnded, readTarget, writeTarget } from "@mission-ledger/core/schema/target";
import { listed, shortened } from "@mission-ledger/core/words";
import { earlierFindings } from "../history/judge-findings.ts";
import { factsOf } from "../history/sprint-words.ts";
import { readingsText } from "../readings.ts";
import type { CriterionStatus } from "../status.ts";
import { byUrgency, firstAndNow, flagsOf, measuredText, resultOf } from "../status-words.ts";
import { chartSvg, type Mark, type Point, sampled, thinned } from "./chart.ts";
import { badge, html, type Markup, type SprintLinks, section } from "./markup.ts";
import { toneOf } from "./page-sprints.ts";
import type { Report } from "./report.ts";
import { type SizeBudget, URGENT } from "./size-budget.ts";

const ROWS = { what: "criteria", kept: URGENT, most: 1000, bytes: 500_000 };
const CHARTS = { what: "charts", kept: URGENT, most: 24, bytes: 700_000 };
/** Up to this many are in the mission's order, and all in view. */
const FEW = 20;
/** On a phone, three values of this length fit beside a name. Longer ones go under it. */
const LONGEST_BESIDE = 7;

export function criteriaSection(report: Report, links: SprintLinks, size: SizeBudget): Markup | undefined {
  const { criteria, report: newest, unpinned } = report.status;
  if (criteria.length === 0) return undefined;
  const ordered = criteria.length > FEW ? byUrgency(criteria) : criteria;
  const statements = new Map(report.history.state.baseline?.criteria.map((one) => [one.id, one.judge ?? one.review]));
  const rows = size.fit(ordered, ROWS, (criterion) =>
    criterionRow(criterion, statements.get(criterion.id), earlierFindings(report.history, criterion.id)),
  );
  const measured = ordered.filter(({ first, trend }) => first !== null || trend.some((one) => typeof one === "number"));
  const charts = size.fit(measured, CHARTS, (criterion) => criterionChart(report, criterion, links, size));
  const values = ordered.flatMap((one) => [...firstAndNow(one), one.target ?? ""]);
  const isWide = values.some(({ length }) => length > LONGEST_BESIDE);
  const table = (some: Markup[]): Markup => tableOf(some, isWide);
  return section(
    "criteria",
    "Criteria",
    html`${table(rows.slice(0, FEW))}
      ${rows.length > FEW && html`<details class="more" id="more-criteria"><summary>${rows.length - FEW} more criteria</summary>${table(rows.slice(FEW))}</details>`}
      <p class="faint">${newest ? `Measured ${measuredText(newest)}.` : "Nothing has been measured on this baseline."}
      ${unpinned.length > 0 && `Added under allowNew, and not pinned: ${shortened(listed(unpinned, 20), 2000)}.`}</p>
      ${charts.length > 0 && html`<div class="charts">${charts}</div>${LEGEND}`}`,
  );
}

const LEGEND = html`<p class="faint legend"><span><b class="dot">●</b> a sprint on it</span>
  <span><b class="diamond">◆</b> failed, or was not kept</span></p>`;

function tableOf(rows: Markup[], isWide: boolean): Markup {
  return html`<table class="criteria${isWide && " wide"}"><thead><tr><th>Criterion</th><th class="number">First</th><th class="number">Now</th>
    <th class="number">Target</th></tr></thead><tbody>${rows}</tbody></table>`;
}

function criterionRow(criterion: CriterionStatus, statement: string | undefined, earlier: string[]): Markup {
  const { id, title, target, cause, decidedBy } = criterion;
  const [first, now] = firstAndNow(criterion);
  const about = [
    title ?? statement,
    readingsText(criterion.readings),
    cause && (decidedBy === "model" ? `The judge: ${cause}` : cause),
    ...earlier.map((found) => `It earlier found: ${found}`),
  ].map((text) => text && html`<small>${shortened(text, 400)}</small>`);
  return html`<tr><th scope="row">${badge(resultOf(criterion))} ${shortened(id, 64)}
    ${flagsOf(criterion).map((flag) => badge(flag))}</th>
    ${[first, now, target ?? ""].map((value) => html`<td class="number">${value}</td>`)}</tr>
    ${about.some(Boolean) && html`<tr class="about"><td colspan="4">${about}</td></tr>`}`;
}

function criterionChart(report: Report, criterion: CriterionStatus, links: SprintLinks, size: SizeBudget): Markup {
  const { id, target } = criterion;
  const course = report.history.courses.get(id) ?? [];
  const readings = course.filter((point): point is Point => typeof point[1] === "number");
  const marks: Mark[] = [];
  for (const sprint of report.costs.byGap.find(({ name }) => name === id)?.sprints ?? []) {
    const { number = 0, measured, after, before } = sprint;
    // Work that didn't land left the branch's value as it was.
    const value = measured ? after : before;
    if (typeof value !== "number" || number <= (course[0]?.[0] ?? 0)) continue;
    const link = links.target(sprint);
    const facts = factsOf(sprint);
    const isBad = !facts.landed && (toneOf(facts) === "bad" || facts.outcome !== "done");
    marks.push({
      at: [number, value],
      isBad,
      link: link === undefined ? undefined : { href: link, label: links.name(sprint) },
    });
  }
  const [newest, lastMark] = [readings.at(-1), marks.at(-1)];
  if (newest && lastMark && lastMark.at[0] > newest[0]) readings.push([lastMark.at[0], newest[1]]);
  const bound = readTarget(target ?? undefined);
  const svg = chartSvg({
    line: thinned(readings, size),
    marks: sampled(marks, size),
    rule: bound && !isOpenEnded(bound) ? { at: bound.bound, label: `target ${writeTarget(bound)}` } : undefined,
    xName: "sprints",
  });
  const [first, now] = firstAndNow(criterion);
  return html`<figure><figcaption><b>${shortened(id, 64)}</b> <span class="faint">${first} → ${now}</span></figcaption>
    <div role="group" aria-label="${shortened(id, 64)} went from ${first} to ${now}. Its target is ${target ?? "not set"}.">${svg}</div></figure>`;
}
