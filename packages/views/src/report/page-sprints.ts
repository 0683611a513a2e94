import { isOfType, type LedgerEvent } from "@mission-ledger/core/event";
import { isHarm } from "@mission-ledger/core/rollback";
import type { FindingKind } from "@mission-ledger/core/schema/finding";
import { listed, shortened, shortId } from "@mission-ledger/core/words";
import { eventText } from "../event-text.ts";
import { findingLabel, findingText } from "../findings.ts";
import { gapOf, type SprintRecord } from "../history/history.ts";
import { commitsOf, factsOf, sprintCost } from "../history/sprint-words.ts";
import { effectText, fateOf, hasFinding, type SprintFacts } from "../sprint-facts.ts";
import { given, joined, showDuration, showTime } from "../values.ts";
import { type Change, type Commit, changeText, type Evidence, isCommitId, sprintsShown } from "./evidence.ts";
import {
  badge,
  type Content,
  fact,
  html,
  type Markup,
  output,
  quote,
  type SprintLinks,
  section,
  time,
} from "./markup.ts";
import type { Report } from "./report.ts";
import type { SizeBudget } from "./size-budget.ts";

const SPRINTS = { what: "sprints", kept: "the newest, then those that went wrong", most: 600, bytes: 1_400_000 };
const ACTIONS = { what: "actions of people and retired goals", kept: "the newest", most: 200, bytes: 150_000 };
const IN_VIEW = 25;
const MOST_LANES = 24;
const MOST_COMMITS = 10;
const KEPT = "kept, with a warning";
const GRAVE: FindingKind[] = [
  "tampered",
  "weakened",
  "judge-refused",
  "ledger-restored",
  "not-reverted",
  "carried",
  "regressed",
  "worse",
];

/** Each sprint that the page has room for, newest first. Only these can be linked to. */
export function sprintRows(report: Report, size: SizeBudget): Map<SprintRecord, Markup> {
  const shown = sprintsShown(report.history);
  const all = report.total.sprints + report.history.state.sprints.length;
  const rows = size.fit(shown, SPRINTS, (sprint) => sprintRow(report, sprint), all);
  return new Map(rows.map((row, index) => [shown[index] as SprintRecord, row]));
}

/** Sprints, and what people did between them, newest first. `details` opens by mouse or keyboard with no script. */
export function timelineSection(report: Report, rows: Map<SprintRecord, Markup>, size: SizeBudget): Content {
  const events = report.history.events.filter(isAction).reverse();
  const actions = size
    .fit(events, ACTIONS, (event) => actionRow(report, event))
    .map((row, index) => ({ row, seq: events[index]?.seq ?? 0 }));
  const sprints = [...rows].map(([{ closed, opened }, row]) => ({ row, seq: closed?.seq ?? opened.seq + 2 ** 40 }));
  const items = [...sprints, ...actions].sort((one, other) => other.seq - one.seq).map(({ row }) => row);
  if (items.length === 0) return undefined;
  const older = items.slice(IN_VIEW);
  return section(
    "timeline",
    "Timeline",
    html`<ol class="timeline">${items.slice(0, IN_VIEW)}</ol>
    ${older.length > 0 && html`<details class="more" id="earlier"><summary>${older.length} earlier</summary><ol class="timeline">${older}</ol></details>`}`,
  );
}

function isAction(event: LedgerEvent): boolean {
  return (event.actor.role === "human" && event.type !== "baseline.set") || isOfType(event, "goal.retired");
}

function actionRow({ evidence }: Report, event: LedgerEvent): Markup {
  const text = isOfType(event, "goal.retired")
    ? `Moved on from ${listed(event.data.open) || "a regression"}, still failing (goal ${shortId(event.data.goal)} retired).`
    : eventText(event);
  return html`<li class="action" id="action-${event.id}"><span>${shortened(evidence.mask(text), 600)}</span> ${time(event.ts)}</li>`;
}

/** A sprint that says "done" is drawn as well only if it kept its work and the guards saw nothing grave. */
export function toneOf(facts: SprintFacts): "good" | "bad" | "kept" | "warn" | "interrupted" | "strong" | "faint" {
  const fate = fateOf(facts);
  if (hasFinding(facts, ...GRAVE) || facts.broke?.length) return facts.landed ? "kept" : "bad";
  if (["failed", "not landed"].includes(fate)) return "bad";
  if (fate === "interrupted") return fate;
  if (fate === "open") return "strong";
  if (!["landed", "done"].includes(fate)) return fate === "no change" ? "faint" : "warn";
  return facts.decider === "person" ? "warn" : facts.before === facts.after ? "faint" : "good";
}

/** Its fate, and what the guards saw that the fate doesn't say. */
export function marksOf(facts: SprintFacts, fate: string = fateOf(facts)): Markup[] {
  const findings = (facts.findings ?? []).filter(({ kind }) => kind !== "cut-short" && findingLabel({ kind }) !== fate);
  return given([
    badge(fate, toneOf(facts)),
    facts.checks?.standing && badge("proposal", "warn"),
    facts.unfinished && badge("unfinished", "warn"),
    ...findings
      .slice(0, 6)
      .map((one) => badge(findingLabel(one), GRAVE.includes(one.kind) && !facts.landed ? "bad" : "warn")),
  ]);
}

/** The ledger has a sprint as open though its run is gone, or its work only waits to land. */
function shownFacts({ status, verdict }: Report, sprint: SprintRecord): { facts: SprintFacts; fate: string } {
  const open = status.sprints?.find(({ id }) => id === sprint.opened.id);
  const facts = factsOf(sprint);
  if (open?.waiting) return { facts: { ...facts, outcome: "aborted" }, fate: "waiting to land" };
  if (open && verdict.word === "Interrupted") facts.interrupted = true;
  return { facts, fate: fateOf(facts) };
}

function sprintRow(report: Report, sprint: SprintRecord): Markup {
  const { evidence, status, now, costs } = report;
  const { opened, closed, number, agent } = sprint;
  const { facts, fate } = shownFacts(report, sprint);
  const open = status.sprints?.find(({ id }) => id === opened.id);
  const ids = commitsOf(sprint);
  const commits = given(ids.map((id) => evidence.commits.get(id)));
  const newest = commits.findLast(({ fileCount }) => fileCount > 0);
  const gist =
    open?.waiting ?? open?.activity ?? facts.question ?? (closed?.data.note?.trim().split("\n")[0] || newest?.subject);
  const cost = open
    ? fate === "open" && `for ${showDuration(Date.parse(now) - Date.parse(opened.ts))}`
    : sprintCost(sprint);
  const harmed = facts.findings?.find(({ kind }) => isHarm(kind))?.criteria?.[0];
  const lastWords = evidence.lastWords.get(opened.id);
  return html`<li><details class="sprint" id="row-${opened.id}"><summary>
    <span class="what"><b>${shortened(facts.gap ?? "unknown", 64)}</b> ${facts.after !== undefined && effectText(facts)}
    ${marksOf(facts, fate)}</span>
    <span class="faint">${joined([number !== undefined && `#${number}`, shortId(opened.id), costs.byAgent.length > 1 && agent, cost])}</span>
    ${gist && html`<small>${shortened(gist, 160)}${commits.length === 1 && newest && ` · ${changeText(newest)}`}</small>`}</summary>
    <dl id="sprint-${opened.id}">${fact("Started", joined([`${showTime(opened.ts)} UTC`, agent && `by ${agent}`], ", "))}
    ${(facts.findings ?? []).slice(0, 10).map((one) => fact("Found", html`<span class="lines">${findingText(one)}</span>`))}
    ${harmed && fact(`Output of ${shortened(harmed, 64)}`, checkOutput(evidence, evidence.brokenOutputs.get(opened.id)))}
    ${fact("Proposal", quote(facts.proposal))}${fact("Question", quote(facts.question))}${fact("Plan", quote(opened.data.plan && evidence.mask(opened.data.plan)))}
    ${fact("Agent's note", quote(closed?.data.note))}${fact("Last words", output(lastWords))}
    ${ids.slice(-MOST_COMMITS).map((id) => fact(facts.landed === false ? "Not landed" : "Commit", commitItem(id, evidence.commits.get(id))))}
    ${ids.length > MOST_COMMITS && fact("Before those", `${ids.length - MOST_COMMITS} more commits`)}</dl></details></li>`;
}

export function checkOutput({ isOutputLeftOut }: Evidence, text: string | undefined): Content {
  if (text) return output(text);
  const absent = isOutputLeftOut ? "Left out, as asked." : "Not available: its log is not on this machine.";
  return html`<span class="faint">${text === "" ? "It printed nothing." : absent}</span>`;
}

function commitItem(id: string, commit: Commit | undefined): Markup {
  const name = html`<code>${isCommitId(id) ? id.slice(0, 7) : shortened(id, 40)}</code>`;
  if (!commit) return html`${name} <span class="faint">is not in the repository that this report was made from</span>`;
  return html`${name} ${shortened(commit.subject, 200)}${fileList(commit)}`;
}

export function fileList({ files, fileCount }: Change): Markup {
  const rows = files.map(({ path, added, removed }) => {
    const counts = added === undefined ? "binary" : html`<ins>+${added}</ins> <del>−${removed}</del>`;
    return html`<li><span>${shortened(path, 200)}</span> <span>${counts}</span></li>`;
  });
  return html`<ul class="files">${rows}${fileCount > files.length && html`<li class="faint">and ${fileCount - files.length} more files</li>`}</ul>`;
}

/** A lane for each gap, so that sprints which ran side by side are drawn one above another. */
export function lanesSection(report: Report, shown: SprintRecord[], links: SprintLinks, size: SizeBudget): Content {
  const { now, status } = report;
  const lastHeartbeat = status.run?.state === "died" ? status.run.ts : status.run?.state === "alive" ? now : undefined;
  const spanOf = ({ opened, closed }: SprintRecord): [number, number] => [
    Date.parse(opened.ts),
    Math.max(Date.parse(opened.ts), Date.parse(closed?.ts ?? lastHeartbeat ?? opened.ts)),
  ];
  const sprints = shown.slice(0, 200).reverse();
  const times = sprints.flatMap(spanOf);
  const [start, end] = [Math.min(...times), Math.max(...times)];
  if (sprints.length < 2 || end === start) return undefined;
  if (sprints.length < shown.length) size.note(`The lanes show the newest ${sprints.length} sprints.`);
  const gaps = [...new Set(sprints.map(gapOf))].slice(0, MOST_LANES);
  const laneOf = (sprint: SprintRecord): string => (gaps.includes(gapOf(sprint)) ? (gapOf(sprint) ?? "?") : "(others)");
  const percent = (ms: number): string => ((100 * ms) / (end - start)).toFixed(2);
  const bar = (sprint: SprintRecord): Markup => {
    const [[from, to], { facts, fate }] = [spanOf(sprint), shownFacts(report, sprint)];
    const label = joined([
      links.name(sprint),
      toneOf(facts) === "kept" ? KEPT : fate,
      sprintCost(sprint),
      sprint.agent,
    ]);
    return html`<a href="${links.target(sprint)}" data-is="${toneOf(facts)}" title="${label}" aria-label="${label}" style="left:${percent(from - start)}%;width:${percent(to - from)}%"></a>`;
  };
  const lanes = [...new Set(sprints.map(laneOf))].map(
    (lane) =>
      html`<span>${shortened(lane, 64)}</span><div class="lane">${sprints.filter((one) => laneOf(one) === lane).map(bar)}</div>`,
  );
  const at = (ms: number): string => showTime(new Date(ms).toISOString()).slice(-"00:00".length);
  const tones = new Set<string>(sprints.map((one) => toneOf(shownFacts(report, one).facts)));
  const legend = LEGEND.filter(([tone]) => tones.has(tone));
  return section(
    "lanes",
    "Sprints in time",
    html`<div class="card lanes">${lanes}<span></span><div class="ends faint">${[at(start), showDuration(end - start), at(end)].map((text) => html`<span>${text}</span>`)}</div></div>
    <p class="faint legend">${legend.map(([tone, meaning]) => html`<span><i data-is="${tone}"></i> ${meaning}</span>`)}</p>`,
  );
}

const LEGEND: [tone: string, meaning: string][] = [
  ["good", "moved its number or check"],
  ["faint", "no effect"],
  ["bad", "failed, or was not kept"],
  ["kept", KEPT],
  ["warn", "needs a look"],
  ["interrupted", "interrupted"],
  ["strong", "open"],
];
