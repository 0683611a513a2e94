import { policyOf } from "@mission-ledger/core/approval";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { isOfType } from "@mission-ledger/core/event";
import { holderOf, liftHint, stillHolds } from "@mission-ledger/core/hold";
import { counted, listed, shortId } from "@mission-ledger/core/words";
import { type GoalRecord, gapOf, type History, type SprintRecord, stateOf } from "../history/history.ts";
import { outcomeOf, regressionText, sprintEffect, sprintName, usageOf } from "../history/sprint-words.ts";
import { namedBy } from "../history/subjects.ts";
import type { CriterionStatus } from "../status.ts";
import { firstAndNow } from "../status-words.ts";
import { given, joined, type Optional, showUsage } from "../values.ts";
import { attemptLink, goalLinks, type Link, link, linksTo } from "./evidence.ts";

/** What the evidence shows of one subject. */
export interface Explanation {
  findings: Optional<string>[];
  links: Link[];
  next?: string | undefined;
}

const FREEING = "A lift frees it, and so does a new approval or a new baseline.";

export function explainGap(history: History, criterion: CriterionStatus): Explanation {
  const { id, passed, held, target, cause } = criterion;
  const { state } = history;
  const goals = [...history.goals.values()].filter(({ derived }) => derived.data.gaps.includes(id));
  const sprints = [...history.sprints.values()].filter((one) => gapOf(one) === id && one.number !== undefined);
  const regressions = history.regressions.filter((one) => one.criterion === id);
  const lastBreak = regressions.at(-1);
  const holder = held ? holderOf(state, id) : undefined;
  const reviews = history.events.filter(
    (event) => isOfType(event, "review.accepted", "review.rejected") && event.data.criterion === id,
  );
  const standing = passed === null ? "has no measurement that counts" : passed ? "passes" : "fails";
  const course = joined([firstAndNow(criterion).join(" → "), target && `target ${target}`, cause], ", ");
  return {
    findings: [
      `${id} ${standing}: ${course}.`,
      sprints.length > 0 ? `It has had ${costOf(sprints)}.` : "No sprint has worked on it.",
      lastBreak && `${criterion.regression ? "It is a regression" : "Earlier"}: ${regressionText(lastBreak)}`,
      criterion.flaky && "It is flaky: it has failed and then passed on a retry.",
      criterion.awaitingReview && "A sprint claims it, and only a person can accept that.",
      holder && `It is held, since goal ${shortId(holder)} was retired with it still failing. ${FREEING}`,
    ],
    links: [
      ...linksTo(history, [state.report?.id]),
      ...goals.flatMap((goal) => goalLinks(history, goal, id)),
      ...reviews.map((event) => link(event)),
      ...regressions.flatMap((one) => [...one.sprints.map(attemptLink), link(one.report, regressionText(one))]),
    ],
    next: holder ? liftHint(holder) : criterion.awaitingReview ? `mission accept ${id}` : undefined,
  };
}

export function explainGoal(history: History, goal: GoalRecord): Explanation {
  const { id, data } = goal.derived;
  const { state } = history;
  const retirement = state.retirements.find((one) => one.goal === id && stillHolds(state, one));
  const ran = goal.sprints.filter(({ number }) => number !== undefined);
  const own = new Set(ran);
  return {
    findings: [
      `Goal ${shortId(id)} (${listed(data.gaps)}) ${goalEnding(history, goal)}`,
      `It has had ${costOf(ran)}.`,
      ...history.regressions.filter(({ sprints }) => sprints.some((one) => own.has(one))).map(regressionText),
      retirement && `It holds ${listed(retirement.open.filter((gap) => !state.passed.includes(gap)))}. ${FREEING}`,
    ],
    links: [...linksTo(history, [data.eval]), ...goalLinks(history, goal)],
    next: retirement && liftHint(id),
  };
}

function goalEnding(history: History, goal: GoalRecord): string {
  const { ended } = goal;
  if (ended?.type === "goal.met") return `was met, by eval ${shortId(ended.data.eval)}.`;
  if (ended) {
    const failing = listed(ended.data.open) || "a regression outside it";
    return `was retired when its tries ran out: eval ${shortId(ended.data.eval)} still listed ${failing}.`;
  }
  if (stateOf(history, goal) === "superseded") return "was superseded by a later goal or baseline, and holds nothing.";
  return `is in flight. A gap gets ${counted(policyOf(history.state).attemptsPerGap, "try", "tries")} without progress.`;
}

export function explainSprint(history: History, sprint: SprintRecord): Explanation {
  const { intent, opened, measured } = sprint;
  return {
    findings: [
      `Sprint ${sprintName(sprint)}: ${outcomeOf(sprint)}, ${sprintEffect(sprint)}.`,
      intent && `Its intent: ${intent.data.target}. ${intent.data.reason}`,
      ...history.regressions.filter(({ sprints }) => sprints.includes(sprint)).map(regressionText),
    ],
    links: [...linksTo(history, [intent?.data.goal, intent?.id, opened.id, measured?.id]), attemptLink(sprint)],
  };
}

/** Any other event: what it names, and what names it. */
export function explainEvent(history: History, event: LedgerEvent): Explanation {
  const { role, name } = event.actor;
  const reports = new Set([event.id, ...namedBy(event)]);
  const regressions = history.regressions.filter(({ report }) => reports.has(report.id));
  const effects = [...history.sprints.values()].filter(({ measured }) => measured?.id === event.id);
  return {
    findings: [
      link(event).text,
      `It is ${event.type} ${event.id}, written by ${name ?? `the ${role}`}.`,
      ...regressions.map(regressionText),
    ],
    links: [
      ...linksTo(history, namedBy(event)),
      ...history.events.filter((other) => other === event || namedBy(other).includes(event.id)).map((one) => link(one)),
      ...[...effects, ...regressions.flatMap(({ sprints }) => sprints)].map(attemptLink),
    ],
  };
}

function costOf(sprints: SprintRecord[]): string {
  return given([counted(sprints.length, "sprint"), showUsage(usageOf(sprints))]).join(", costing ");
}
