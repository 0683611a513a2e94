import { counted, shortened } from "@mission-ledger/core/words";
import { FLAG, type Stats } from "@mission-ledger/session/intent/stats";
import { showTime } from "../values.ts";
import { averaged, chartSvg, type Point } from "./chart.ts";
import { badge, html, type Markup, section } from "./markup.ts";
import { type DriftVerdict, gradedTasks, gradesOf, type Sessions, verdictsByTask } from "./sessions.ts";
import type { SizeBudget } from "./size-budget.ts";

const GRADED = { what: "graded tasks", kept: "the lowest mean first", most: 12, bytes: 400_000 };
const JUDGED = { what: "tasks with drift verdicts", kept: "the newest", most: 20, bytes: 300_000 };
const VERDICTS_PER_TASK = 60;
const SIGNS: Record<DriftVerdict["verdict"], string> = { "on-track": "●", drifted: "◆", done: "✓" };

export function gradesSection(sessions: Sessions, size: SizeBudget): Markup | undefined {
  const charts = size.fit(gradedTasks(sessions), GRADED, (task) => gradeChart(task, size));
  if (charts.length === 0) return undefined;
  return section(
    "grades",
    "Intent grades",
    html`<p class="faint">How far each of the agents' sessions in this checkout did what it set out to do, from 0 to 1.
      A task is flagged once it is picked ${FLAG.picks} times with a mean under ${FLAG.meanUnder}.</p><div class="charts">${charts}</div>`,
  );
}

function gradeChart(task: Stats["tasks"][number], size: SizeBudget): Markup {
  const { task_id, mean, graded, flagged, series } = task;
  const grades = gradesOf(task).map((grade, index): Point => [index + 1, grade]);
  const line = averaged(grades, size);
  const marks = line.map((at) => ({ at, isBad: at[1] < FLAG.meanUnder }));
  const days = new Set([series[0], series.at(-1)].map((one) => one?.created_at.slice(0, 10).replace(/[^\d-]/g, "")));
  const svg = chartSvg({ line, marks, rule: undefined, xName: `attempts, ${[...days].join(" to ")}`, yRange: [0, 1] });
  const summary = `mean ${mean?.toFixed(2)} over ${counted(graded, "attempt")}`;
  return html`<figure><figcaption><b>${shortened(task_id, 80)}</b> <span class="faint">${summary}</span> ${flagged && badge("flagged")}</figcaption>
    <div role="img" aria-label="Grades of ${shortened(task_id, 80)}: ${summary}.">${svg}</div></figure>`;
}

export function driftSection({ verdicts }: Sessions, size: SizeBudget): Markup | undefined {
  const items = size.fit(verdictsByTask(verdicts), JUDGED, ([task, own]) => {
    if (own.length > VERDICTS_PER_TASK) size.note(`A task shows its newest ${VERDICTS_PER_TASK} drift verdicts.`);
    const shown = own.slice(-VERDICTS_PER_TASK);
    const signs = shown.map(({ verdict }) => html`<i data-is="${verdict}">${SIGNS[verdict]}</i>`);
    const drifted = own.filter(({ verdict }) => verdict === "drifted").length;
    const rows = shown.map(
      ({ ts, verdict, cause }) =>
        html`<dt>${showTime(ts)}</dt><dd>${badge(verdict)} ${shortened(cause ?? "", 200)}</dd>`,
    );
    return html`<li><details class="sprint"><summary><span><b>${shortened(task, 160)}</b> <span class="signs" aria-hidden="true">${signs}</span></span>
      <span class="faint">drifted in ${drifted} of ${counted(own.length, "retro")}</span></summary><dl>${rows}</dl></details></li>`;
  });
  return items.length === 0 ? undefined : section("drift", "Drift verdicts", html`<ol class="timeline">${items}</ol>`);
}
