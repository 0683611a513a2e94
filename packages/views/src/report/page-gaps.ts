import { shortened, shortId } from "@mission-ledger/core/words";
import type { SprintRecord } from "../history/history.ts";
import { factsOf, regressionText } from "../history/sprint-words.ts";
import { effectText } from "../sprint-facts.ts";
import { flagsOf, nowText } from "../status-words.ts";
import { MOST_GAPS } from "./evidence.ts";
import {
  badge,
  type Content,
  command,
  fact,
  html,
  type Markup,
  patchBlock,
  quote,
  type SprintLinks,
  section,
  time,
} from "./markup.ts";
import { checkOutput, marksOf } from "./page-sprints.ts";
import { definitionOf, type OpenGap, type Report } from "./report.ts";
import { type SizeBudget, URGENT } from "./size-budget.ts";

const GAPS = {
  what: "open criteria in detail",
  kept: URGENT,
  most: MOST_GAPS,
  bytes: 650_000,
};
const REGRESSIONS = { what: "regressions", kept: "the newest", most: 10, bytes: 50_000 };
const REFUSED = { what: "refused events", kept: "the earliest", most: 20, bytes: 50_000 };
const MOST_TRIES = 100;
const TRIES_IN_VIEW = 8;

/** What is left, each with enough to tell the agent something better. */
export function gapsSection(report: Report, links: SprintLinks, size: SizeBudget): Content {
  const { shown, count } = report.gaps;
  const cards = size.fit(shown, GAPS, (gap) => gapCard(report, gap, links, size), count);
  return cards.length > 0 && section("open", "What is left", cards);
}

function gapCard(report: Report, gap: OpenGap, links: SprintLinks, size: SizeBudget): Markup {
  const { status, criterion, tries, reasons, commands } = gap;
  const { id, awaitingReview, decidedBy } = status;
  const { outputs, patches } = report.evidence;
  const missing = (text: string): Markup => html`<span class="faint">${text}</span>`;
  const patch = patches.get(id);
  if (tries.length > MOST_TRIES) size.note(`A criterion lists its newest ${MOST_TRIES} tries.`);
  const rows = tries.slice(-MOST_TRIES).map((one) => tryRow(one, links));
  const earlier = rows.slice(0, -TRIES_IN_VIEW);
  return html`<article class="card" id="gap-${id}"><h3>${shortened(id, 64)} ${flagsOf(status).map((flag) => badge(flag))}</h3>
    ${[criterion.title, criterion.description].map((text) => text && html`<p class="lines">${shortened(text, 2000)}</p>`)}
    ${reasons.length > 0 && html`<p class="lines">${links.within(reasons.join(" "))}</p>`}
    <dl>${definitionOf(criterion).map(([key, value]) => fact(key, decidedBy ? quote(value) : html`<code>${shortened(value, 2000)}</code>`))}
    ${!awaitingReview && fact("now", nowText(status))}
    ${fact("findings", status.findings && quote(status.findings))}
    ${decidedBy === undefined && fact("output", checkOutput(report.evidence, outputs.get(id)))}
    ${awaitingReview && fact("change", patch ? patchBlock(patch) : missing("No commit of these sprints is there to show."))}
    ${fact(
      "tries",
      rows.length > 0 &&
        html`${earlier.length > 0 && html`<details class="more" id="tries-${id}"><summary>${earlier.length} earlier</summary><ol class="tries">${earlier}</ol></details>`}
        <ol class="tries">${rows.slice(-TRIES_IN_VIEW)}</ol>`,
    )}
    ${fact("next", commands.length > 0 && commands.map((one) => [command(one), " "]))}</dl></article>`;
}

function tryRow(sprint: SprintRecord, links: SprintLinks): Markup {
  const facts = factsOf(sprint);
  const note = sprint.closed?.data.note;
  return html`<li id="try-${facts.sprint}">${links.within(shortId(facts.sprint))} ${facts.after !== undefined && effectText(facts)} ${marksOf(facts)}
    ${note && html`<small>“${shortened(note, 300)}”</small>`}</li>`;
}

export function hintsSection({ status: { hints = [] } }: Report): Content {
  const items = hints.map(({ text, gap, answers }) =>
    fact(gap ?? "every sprint", [quote(text), answers && html`<small>It answers: ${shortened(answers, 600)}</small>`]),
  );
  return items.length > 0 && section("hints", "Hints in force", html`<div class="card"><dl>${items}</dl></div>`);
}

export function regressionsSection({ history }: Report, links: SprintLinks, size: SizeBudget): Content {
  const items = size.fit(
    history.regressions.toReversed(),
    REGRESSIONS,
    (one) => html`<li>${links.within(regressionText(one))} ${time(one.report.ts)}</li>`,
  );
  return items.length > 0 && section("regressions", "Regressions", html`<ul>${items}</ul>`);
}

export function refusedSection({ audit }: Report, size: SizeBudget): Content {
  const items = size.fit(
    audit.refused,
    REFUSED,
    ({ id, seq, type, problems }) =>
      html`<li><code>${type} ${shortId(id)}</code> at seq ${seq}: ${shortened(problems[0]?.message ?? "", 600)}</li>`,
  );
  return items.length > 0 && section("refused", "Refused by the rules", html`<ul>${items}</ul>`);
}
