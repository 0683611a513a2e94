import { counted, shortId } from "@mission-ledger/core/words";
import { regressionText } from "../history/sprint-words.ts";
import { shortened, showTime } from "../values.ts";
import { html, type Markup, section } from "./markup.ts";
import { sprintItem } from "./page-timeline.ts";
import type { Hold, Report } from "./report.ts";
import type { SizeBudget } from "./size-budget.ts";

const HOLDS = { what: "held gaps", kept: "in the mission's order", most: 50, bytes: 400_000 };
const REGRESSIONS = { what: "regressions", kept: "the newest", most: 10, bytes: 50_000 };
const REFUSED = { what: "refused events", kept: "the earliest", most: 20, bytes: 100_000 };

export function heldSection({ holds }: Report, size: SizeBudget): Markup | undefined {
  return holds.length === 0 ? undefined : section("held", "Held", size.fit(holds, HOLDS, holdCard));
}

function holdCard({ gap, goal, sprints, lift }: Hold): Markup {
  const last = sprints.at(-1);
  const note = sprints.findLast(({ closed }) => closed?.data.note)?.closed?.data.note;
  return html`<div class="card"><p><b>${shortened(gap, 64)}</b> still failed after ${counted(sprints.length, "sprint")},
    so goal ${goal} was retired. No new goal takes it until a person runs <code>${lift}</code>, or approves the mission again.</p>
    ${note && html`<p class="faint">The agent's last note</p><q>${shortened(note, 600)}</q>`}${last && sprintItem(last)}</div>`;
}

export function regressionsSection({ history }: Report, size: SizeBudget): Markup | undefined {
  const items = size.fit(
    history.regressions.toReversed(),
    REGRESSIONS,
    (one) => html`<li>${regressionText(one)} <time class="faint">${showTime(one.report.ts)}</time></li>`,
  );
  return items.length === 0 ? undefined : section("regressions", "Regressions", html`<ul>${items}</ul>`);
}

export function refusedSection({ audit }: Report, size: SizeBudget): Markup | undefined {
  const items = size.fit(
    audit.refused,
    REFUSED,
    ({ id, seq, type, problems }) =>
      html`<li><code>${type} ${shortId(id)}</code> at seq ${seq}: ${shortened(problems[0]?.message ?? "", 600)}</li>`,
  );
  return items.length === 0 ? undefined : section("refused", "Refused by their gates", html`<ul>${items}</ul>`);
}
