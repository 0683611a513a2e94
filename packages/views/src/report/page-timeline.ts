import type { LedgerEvent } from "@mission-ledger/core/event";
import { counted, listed, shortId } from "@mission-ledger/core/words";
import { eventText } from "../event-text.ts";
import { type GoalRecord, gapOf, type History, type SprintRecord, stateOf } from "../history/history.ts";
import { commitsText, outcomeOf, sprintCost, sprintEffect, usageOf } from "../history/sprint-words.ts";
import { joined, shortened, showTime, showUsage } from "../values.ts";
import { badge, type Content, html, type Markup, section } from "./markup.ts";
import type { SizeBudget } from "./size-budget.ts";

const ENTRIES = { what: "goals and actions of people", kept: "the newest", most: 200, bytes: 1_800_000 };
const SPRINTS_PER_GOAL = 60;
const IN_VIEW = 10;

/** Goals, and what people did between them, newest first. `details` opens by mouse or keyboard with no script. */
export function timelineSection(history: History, size: SizeBudget): Markup | undefined {
  const entries = history.events.filter(({ id, actor }) => history.goals.has(id) || actor.role === "human").reverse();
  if (entries.length === 0) return undefined;
  const newestGoal = history.state.goal?.id;
  const items = size.fit(entries, ENTRIES, (event) => {
    const goal = history.goals.get(event.id);
    return goal ? goalItem(history, goal, event.id === newestGoal, size) : actionItem(event);
  });
  return section(
    "timeline",
    "Timeline",
    newestInView(items, (some) => html`<ol class="timeline">${some}</ol>`),
  );
}

function newestInView(items: Markup[], list: (some: Markup[]) => Content): Markup {
  const older = items.slice(IN_VIEW);
  return html`${list(items.slice(0, IN_VIEW))}
    ${older.length > 0 && html`<details class="more"><summary>${older.length} earlier</summary>${list(older)}</details>`}`;
}

function actionItem(event: LedgerEvent): Markup {
  return html`<li class="action"><span>${shortened(eventText(event), 400)}</span> ${time(event.ts)}</li>`;
}

function goalItem(history: History, goal: GoalRecord, isOpen: boolean, size: SizeBudget): Markup {
  const { derived, sprints, ended, freed } = goal;
  if (sprints.length > SPRINTS_PER_GOAL) size.note(`A goal shows its newest ${SPRINTS_PER_GOAL} sprints.`);
  const ran = sprints.filter(({ number }) => number !== undefined);
  const ending = [ended, ended?.type === "goal.retired" && freed].map((event) => event && `${eventText(event)} `);
  return html`<li><details class="goal"${isOpen && html` open`}><summary>
    <span>${badge(stateOf(history, goal))} <b>Goal ${shortId(derived.id)}</b> ${shortened(listed(derived.data.gaps), 400)}</span>
    <span class="faint">${joined([counted(ran.length, "sprint"), showUsage(usageOf(ran))])} · ${time(derived.ts)}</span></summary>
    <div class="inside">${ended && html`<p class="faint">${ending}</p>`}
    ${newestInView(sprints.slice(-SPRINTS_PER_GOAL).reverse().map(sprintItem), (some) => some)}</div></details></li>`;
}

export function sprintItem(sprint: SprintRecord): Markup {
  const { opened, closed, intent, number, broke } = sprint;
  const fact = (name: string, value: Content): Content => value && html`<dt>${name}</dt><dd>${value}</dd>`;
  const words = (text: string | undefined): Content => text && html`<q>${shortened(text, 2000)}</q>`;
  return html`<details class="sprint"><summary><span>${badge(outcomeOf(sprint))} ${number !== undefined && `#${number}`}
    <b>${shortened(gapOf(sprint) ?? "unknown", 64)}</b> <span${broke.length > 0 && html` class="bad"`}>${sprintEffect(sprint)}</span></span>
    <span class="faint">${sprintCost(sprint)}</span></summary>
    <dl>${fact("Sprint", html`<code>${shortId(opened.id)}</code> ${time(opened.ts)}`)}
    ${fact("Intent", intent && shortened(`${intent.data.target}. ${intent.data.reason}`, 600))}
    ${fact("Plan", words(opened.data.plan))}${fact("Note", words(closed?.data.note))}
    ${fact("Commits", commitsText(sprint))}</dl></details>`;
}

function time(instant: string): Markup {
  return html`<time class="faint">${showTime(instant)}</time>`;
}
