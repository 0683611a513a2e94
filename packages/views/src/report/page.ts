import { counted, listed, shortened, shortId } from "@mission-ledger/core/words";
import { commitsOf } from "../history/sprint-words.ts";
import { passingText } from "../status-words.ts";
import { hintCommand } from "../step-text.ts";
import { given, joined, showCount, showDuration, showTime, showUsd, titleOf } from "../values.ts";
import { changeText } from "./evidence.ts";
import { type Content, command, fact, html, type Markup, quote, SprintLinks, section } from "./markup.ts";
import { checksSection, proposalCards } from "./page-checks.ts";
import { costSection } from "./page-cost.ts";
import { criteriaSection } from "./page-criteria.ts";
import { gapsSection, hintsSection, refusedSection, regressionsSection } from "./page-gaps.ts";
import { driftSection, gradesSection } from "./page-sessions.ts";
import { fileList, lanesSection, sprintRows, timelineSection } from "./page-sprints.ts";
import { STYLE } from "./page-style.ts";
import { atLeast, type Rendered, type Report, trustText } from "./report.ts";
import { SizeBudget } from "./size-budget.ts";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/** A longer one is set smaller, to leave the verdict room on a phone's first screen. */
const LONG_TITLE = 100;
const MOST_QUESTIONS = 10;

/**
 * One file with no script, which may fetch nothing. The limits of its sections add up to less than 5 MB. Served live,
 * it may run the server's own script, and ask the server for itself again.
 */
export function page(report: Report, { script }: { script?: string } = {}): Rendered {
  const { status, sessions, now, audit } = report;
  const size = new SizeBudget();
  const rows = sprintRows(report, size);
  const links = new SprintLinks(rows.keys());
  const proposals = proposalCards(report, links, size);
  const sections = [
    refusedSection(report, size),
    criteriaSection(report, links, size),
    gapsSection(report, links, size),
    checksSection(report, links, size),
    hintsSection(report),
    changeSection(report),
    lanesSection(report, [...rows.keys()], links, size),
    timelineSection(report, rows, size),
    regressionsSection(report, links, size),
    costSection(report, size),
    sessions && [gradesSection(sessions, size), driftSection(sessions, size)],
  ];
  for (const cause of sessions?.unread.slice(0, 10) ?? []) size.note(`Could not be read: ${shortened(cause, 400)}`);
  const { summarised } = size;
  const mission = shortened(titleOf(status.mission ?? "No approved mission"), 400);
  const { source } = html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${POLICY}${script && "; script-src 'self'; connect-src 'self'"}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="icon" href="data:,">
    <title>${tabWords(report)} · ${shortened(mission, 80)}</title><style>${STYLE}</style></head>
    <body><main><header id="top"><p class="faint">Mission report · ${showTime(now)} UTC${script && html`<span class="live"> · live</span>`}</p><h1${mission.length > LONG_TITLE && html` class="long"`}>${mission}</h1>
    ${verdictBox(report, links)}${questions(report, links)}${proposals}${rows.size > 0 && tiles(report)}</header>
    ${sections}
    <footer id="end"><p>From ${counted(audit.events, "event")}. Times are UTC. Audit: ${trustText(audit)}.</p>
    ${report.evidence.isOutputLeftOut && html`<p>The output of commands was left out.</p>`}
    ${
      summarised.length > 0 &&
      html`<h2>What this report summarised</h2><ul>${summarised.map((text) => html`<li>${text}</li>`)}</ul>
      <p><code>mission log</code> and <code>mission why</code> have the rest.</p>`
    }</footer></main>${script && html`<script src="${script}"></script>`}</body></html>
    `;
  return { content: source, summarised };
}

/** A tab shows only its first few words, and a question needs its reader more than a run does. */
function tabWords({ verdict, status: { questions = [], proposals = [] }, isArchived }: Report): string {
  const [count, what, code] =
    questions.length > 0 ? [questions.length, "question", "question"] : [proposals.length, "proposal", "needs-review"];
  if (count === 0 || isArchived || verdict.code === code) return verdict.headline;
  const waiting = count === 1 ? `A ${what} waits` : `${count} ${what}s wait`;
  return verdict.word === "In progress" ? waiting : `${verdict.headline} · ${waiting}`;
}

function questions({ status, verdict, isArchived }: Report, links: SprintLinks): Content {
  const { questions = [], run } = status;
  const then =
    run?.state === "alive"
      ? html`The run takes your answer up. If it has ended by then: ${command("mission run")}`
      : html`Then${verdict.code === "budget" && ", once there is budget again"}: ${command("mission run")}`;
  const rest = questions.slice(MOST_QUESTIONS).map(({ gap }) => gap);
  return [
    questions.slice(0, MOST_QUESTIONS).map(
      ({
        gap,
        text,
        sprint,
      }) => html`<div class="question" id="question-${gap}" data-is="warn"><b>The agent asks about ${gap}</b>
      <span class="faint">in sprint ${links.within(shortId(sprint))}</span>${quote(text)}
      ${!isArchived && html`<p>Put your answer in the quotes: ${command(hintCommand(gap))}</p><p>${then}</p>`}</div>`,
    ),
    rest.length > 0 &&
      html`<p id="more-questions">More questions, on ${listed(rest)}: <code>mission why GAP</code> shows one.</p>`,
  ];
}

function verdictBox({ verdict, cautions, status, isArchived }: Report, links: SprintLinks): Markup {
  const { headline, code, tone, advice } = verdict;
  const isClean = status.warnings?.every(({ prevented }) => prevented) && !status.report?.pinsUnchecked;
  const doing = (status.sprints ?? []).map(({ gap, recentActivity = [] }) =>
    fact(gap ?? "?", recentActivity.length > 0 && html`<pre class="doing">${recentActivity.join("\n")}</pre>`),
  );
  // Each question follows, with its own command.
  const isAsked = code === "question";
  const asked = listed((status.questions ?? []).map(({ gap }) => gap));
  const reason = isAsked ? `Work waits for an answer on ${asked}.` : verdict.reason;
  const next = isAsked || isArchived ? undefined : verdict.next;
  return html`<div class="verdict" id="verdict" data-is="${tone === "good" && !isClean ? "warn" : tone}">
    <h2>${headline}${tone === "good" && !isClean && ", with warnings"}</h2>${code && html` <code class="faint">${code}</code>`}
    <p id="reason">${links.within(shortened(reason, 2000))}</p>
    ${advice && html`<p>${advice}</p>`}${next && html`<p id="next">Next: ${command(next)}</p>`}
    ${doing.some(Boolean) && html`<dl>${doing}</dl>`}
    ${cautions.length > 0 && html`<ul>${cautions.slice(0, 30).map((text) => html`<li>${links.within(text)}</li>`)}</ul>`}</div>`;
}

function tiles({ status, verdict, total, history, evidence: { change }, gaps }: Report): Markup {
  const { usd, tokens } = total.usage;
  const landings = [...history.sprints.values()].flatMap(({ closed }) => closed?.data.landed ?? []);
  const owed = status.criteria.filter(({ awaitingReview }) => awaitingReview).length;
  const judged = status.criteria.filter(({ passed, decidedBy }) => passed && decidedBy === "model").length;
  const open = status.sprints?.length ?? 0;
  const tile = (name: string, value: string | number, ...details: (string | false | undefined)[]): Markup =>
    html`<div><dt>${name}</dt><dd>${value}<small>${joined(details, ", ")}</small></dd></div>`;
  const passing = [
    gaps.count > owed && `${gaps.count - owed} failing`,
    owed > 0 && `${owed} to review`,
    judged > 0 && `${judged} on a model's opinion`,
  ];
  const landed = landings.includes(true) && `${landings.filter(Boolean).length} landed`;
  return html`<dl class="tiles" id="tiles">
    ${tile("Criteria passing", passingText(status.criteria), ...passing)}
    ${tile("Sprints", total.sprints, landed, open > 0 && `${open} ${verdict.word === "Interrupted" ? "interrupted" : "open"}`, total.ms > 0 && `${showDuration(total.ms)} of work`)}
    ${change && tile("Changed", counted(change.fileCount, "file"), `+${change.added} −${change.removed} lines`)}
    ${total.sprints > 0 && tile("Cost, whole ledger", usd === undefined ? "not reported" : `${atLeast(total)}${showUsd(usd)}`, tokens !== undefined && `${showCount(tokens)} tokens`)}</dl>`;
}

function changeSection({ evidence: { change, commits }, history }: Report): Content {
  const named = given([...history.sprints.values()].flatMap(commitsOf));
  if (change && change.fileCount > 0) {
    return section(
      "change",
      "What changed",
      html`<div class="card"><p>${changeText(change)}, on the branch since the mission was first measured.</p>${fileList(change)}</div>`,
    );
  }
  const unknown = html`<p class="faint">Not available: the sprints' commits are not in a repository where this report was made.</p>`;
  return named.length > 0 && commits.size === 0 && section("change", "What changed", unknown);
}
