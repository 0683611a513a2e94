import { counted } from "@mission-ledger/core/words";
import { stateOf } from "../history/history.ts";
import { passingText } from "../status-words.ts";
import { joined, shortened, showCount, showDuration, showTime, showUsd } from "../values.ts";
import { html, type Markup } from "./markup.ts";
import { costSection } from "./page-cost.ts";
import { criteriaSection } from "./page-criteria.ts";
import { driftSection, gradesSection } from "./page-sessions.ts";
import { STYLE } from "./page-style.ts";
import { timelineSection } from "./page-timeline.ts";
import { heldSection, refusedSection, regressionsSection } from "./page-troubles.ts";
import { type Rendered, type Report, trustText } from "./report.ts";
import { SizeBudget } from "./size-budget.ts";

/** One file with no script, which may fetch nothing. The limits of its sections add up to less than 5 MB. */
export function page(report: Report): Rendered {
  const { status, verdict, history, sessions, now, audit } = report;
  const size = new SizeBudget();
  const sections = [
    refusedSection(report, size),
    criteriaSection(report, size),
    heldSection(report, size),
    timelineSection(history, size),
    regressionsSection(report, size),
    costSection(report, size),
    sessions && [gradesSection(sessions, size), driftSection(sessions, size)],
  ];
  for (const cause of sessions?.unread.slice(0, 10) ?? []) size.note(`Could not be read: ${shortened(cause, 400)}`);
  const { summarised } = size;
  const mission = shortened(status.mission ?? "No approved mission", 400);
  const { source } = html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="icon" href="data:,">
    <title>${verdict.word} · ${shortened(mission, 80)}</title><style>${STYLE}</style></head>
    <body><main><header><p class="faint">Mission report · ${showTime(now)} UTC</p><h1>${mission}</h1>
    <div class="verdict" data-is="${verdict.tone}"><h2>${verdict.word}</h2><p>${shortened(verdict.reason, 1000)}</p>
    ${verdict.next && html`<p>Next: <code>${verdict.next}</code></p>`}</div>
    ${audit.events > 0 && tiles(report)}</header>
    ${sections}
    <footer><p>From ${counted(audit.events, "event")}. Times are UTC. Audit: ${trustText(audit)}.</p>
    ${
      summarised.length > 0 &&
      html`<h2>What this report summarised</h2><ul>${summarised.map((text) => html`<li>${text}</li>`)}</ul>
      <p><code>mission log</code> and <code>mission why</code> have the rest.</p>`
    }</footer></main></body></html>
    `;
  return { content: source, summarised };
}

function tiles({ status, total, history }: Report): Markup {
  const { usd, tokens } = total.usage;
  const states = [...history.goals.values()].map((goal) => stateOf(history, goal));
  const count = (state: string): number => states.filter((one) => one === state).length;
  const held = status.criteria.filter((criterion) => criterion.held).length;
  const tile = (name: string, value: string | number, detail: string): Markup =>
    html`<div><dt>${name}</dt><dd>${value}<small>${detail}</small></dd></div>`;
  return html`<dl class="tiles">
    ${tile("Criteria passing", passingText(status.criteria), `${held} held`)}
    ${tile("Goals met", `${count("met")} of ${states.length}`, `${count("retired")} retired`)}
    ${tile("Sprints", total.sprints, `${showDuration(total.ms)} of work`)}
    ${tile("Cost", usd === undefined ? "–" : showUsd(usd), joined([tokens !== undefined && `${showCount(tokens)} tokens`]) || (usd === undefined ? "none reported" : ""))}</dl>`;
}
