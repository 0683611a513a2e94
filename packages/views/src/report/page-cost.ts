import type { Usage } from "@mission-ledger/core/schema/fields";
import { counted, shortened } from "@mission-ledger/core/words";
import { factsOf } from "../history/sprint-words.ts";
import { spentText } from "../status-words.ts";
import { showCount, showDuration, showUsd } from "../values.ts";
import { type Content, html, type Markup, section } from "./markup.ts";
import { toneOf } from "./page-sprints.ts";
import { atLeast, type Cost, type Report, unpricedAmong } from "./report.ts";
import type { SizeBudget } from "./size-budget.ts";

const ROWS = { what: "rows in a table of cost", kept: "the costliest", most: 25, bytes: 30_000 };
const NOT_REPORTED = html`<span class="faint">not reported</span>`;

export function costSection({ costs, total, status }: Report, size: SizeBudget): Content {
  const { byGap, byAgent, judges } = costs;
  if (byGap.length === 0) return undefined;
  const { usd, tokens } = total.usage;
  const share = ({ usage, ms }: Cost): number => (usd ? (usage.usd ?? 0) / usd : total.ms ? ms / total.ms : 0);
  const cells = (sprints: Content, ms: number | undefined, usage: Usage, unpriced = 0): Markup =>
    html`<td class="number">${sprints}</td><td class="number">${ms !== undefined && showDuration(ms)}</td>
      ${tokens !== undefined && html`<td class="number">${usage.tokens === undefined ? NOT_REPORTED : showCount(usage.tokens)}</td>`}
      <td class="number">${usage.usd === undefined ? NOT_REPORTED : `${atLeast({ unpriced })}${showUsd(usage.usd)}`}</td>`;
  const row = (cost: Cost, about?: string): Markup =>
    html`<tr><th scope="row">${shortened(cost.name, 64)}${about && html`<small>${about}</small>`}
      <span class="share" style="width:${(share(cost) * 100).toFixed(1)}%"></span></th>${cells(cost.sprints.length, cost.ms, cost.usage, unpricedAmong(cost.sprints))}</tr>`;
  const head = (name: string): Markup =>
    html`<thead><tr><th>${name}</th><th class="number">Sprints</th><th class="number">Time</th>
      ${tokens !== undefined && html`<th class="number">Tokens</th>`}<th class="number">Cost</th></tr></thead>`;
  const gains = ({ sprints }: Cost): string =>
    `${sprints.filter((one) => toneOf(factsOf(one)) === "good").length} had an effect`;
  return section(
    "cost",
    "Cost",
    html`<table>${head("Criterion")}<tbody>${size.fit(byGap, ROWS, (cost) => row(cost))}
      ${Object.keys(judges).length > 0 && html`<tr><th scope="row">Judges</th>${cells(undefined, undefined, judges)}</tr>`}</tbody>
      <tfoot><tr><th scope="row">The whole ledger</th>${cells(total.sprints, total.ms, total.usage, total.unpriced)}</tr></tfoot></table>
      ${byAgent.length > 1 && html`<table>${head("Agent")}<tbody>${size.fit(byAgent, ROWS, (cost) => row(cost, gains(cost)))}</tbody></table>`}
      <p class="faint">Each bar is a share of ${usd ? "the money" : "the time"}.
      ${usd !== undefined && total.unpriced > 0 && `${counted(total.unpriced, "sprint")} reported no cost${status.sprint ? " so far" : ""}, so the total is a lower bound.`}
      Against the budget, as <code>mission status</code> counts it since the approval that last reset it: ${spentText(status)}.</p>`,
  );
}
