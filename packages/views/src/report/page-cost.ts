import { spentText } from "../status-words.ts";
import { shortened, showCount, showDuration, showUsd } from "../values.ts";
import { html, type Markup, section } from "./markup.ts";
import type { GapCost, Report } from "./report.ts";
import type { SizeBudget } from "./size-budget.ts";

const ROWS = { what: "gaps in the table of cost", kept: "the costliest", most: 25, bytes: 50_000 };

export function costSection({ costs, total, status }: Report, size: SizeBudget): Markup | undefined {
  if (costs.length === 0) return undefined;
  const { usd, tokens } = total.usage;
  const share = ({ usage, ms }: GapCost): number => (usd ? (usage.usd ?? 0) / usd : total.ms ? ms / total.ms : 0);
  const cells = (sprints: number, { ms, usage }: Pick<GapCost, "ms" | "usage">): Markup =>
    html`<td class="number">${sprints}</td><td class="number">${showDuration(ms)}</td>
      ${tokens !== undefined && html`<td class="number wide">${showCount(usage.tokens ?? 0)}</td>`}
      ${usd !== undefined && html`<td class="number">${showUsd(usage.usd ?? 0)}</td>`}`;
  const rows = size.fit(
    costs,
    ROWS,
    (cost) => html`<tr><th scope="row">${shortened(cost.gap, 64)}
      <span class="share" style="width:${(share(cost) * 100).toFixed(1)}%"></span></th>${cells(cost.sprints.length, cost)}</tr>`,
  );
  return section(
    "cost",
    "Cost",
    html`<table><thead><tr><th>Gap, with its share of ${usd ? "the money" : "the time"}</th><th class="number">Sprints</th><th class="number">Time</th>
      ${tokens !== undefined && html`<th class="number wide">Tokens</th>`}${usd !== undefined && html`<th class="number">Cost</th>`}</tr></thead>
      <tbody>${rows}</tbody><tfoot><tr><th scope="row">The whole ledger</th>${cells(total.sprints, total)}</tr></tfoot></table>
      <p class="faint">Against the budget, since the newest approval: ${spentText(status)}.</p>`,
  );
}
