import { firstFreeAt } from "@mission-ledger/core/agents";
import type { ProblemCode } from "@mission-ledger/core/codes";
import { stillHolds } from "@mission-ledger/core/hold";
import { proposalsThatAre } from "@mission-ledger/core/proposals";
import { reviewsOwed } from "@mission-ledger/core/review";
import { goalInFlight } from "@mission-ledger/core/state";
import { openQuestions } from "@mission-ledger/core/steering";
import { counted } from "@mission-ledger/core/words";
import type { Step } from "@mission-ledger/tick/step";
import { landedChangeText } from "../check-changes.ts";
import type { GoalRecord, History } from "../history/history.ts";
import { obstacleText, regressionText, triesAt, wholeStatus } from "../history/sprint-words.ts";
import { hasFinding } from "../sprint-facts.ts";
import type { Local } from "../status.ts";
import { cautionsOf, spentText, verdictOf } from "../status-words.ts";
import { nextCommand, rejectCommand, stepLine } from "../step-text.ts";
import { given, showTime } from "../values.ts";
import { attemptLink, goalLinks, type Link, linksTo } from "./evidence.ts";
import { type Explanation, explainGoal } from "./explain.ts";

const RECENT_SPRINTS = 10;
const MOST_GAPS = 10;
const MOST_CHANGES = 50;

/** Why the present step is what it is. */
export function explainStep(history: History, step: Step, local?: Local): Explanation {
  const { state } = history;
  const cause = step.action === "BLOCKED" ? step.cause : undefined;
  const current = wholeStatus(history, step, local);
  const verdict = verdictOf(current);
  const isAlive = current.run?.state === "alive";
  const { reason } = isAlive ? verdict : step;
  const broken = new Set(current.criteria.flatMap(({ id, regression }) => (regression ? [id] : [])));
  const lastBreaks = new Map(history.regressions.map((one) => [one.criterion, one]));
  const regressions = [...lastBreaks.values()].filter(({ criterion }) => broken.has(criterion));
  const goals = goalsBehind(history, cause);
  const isStuck = ["stalled", "gaps-held", "goals-failed", "skipped"].includes(cause ?? "");
  const stuck = isStuck ? current.criteria.filter(({ passed }) => passed === false).slice(0, MOST_GAPS) : [];
  const claimed = new Set(reviewsOwed(state));
  const owed = (state.baseline?.criteria ?? []).filter(({ id }) => claimed.has(id)).slice(0, MOST_GAPS);
  const spent = spentText({ spent: state.spent, budget: state.approval?.mission.budget ?? null });
  return {
    findings: [
      verdict.word === "Interrupted" ? `INTERRUPTED: ${verdict.reason}` : stepLine({ ...step, reason }),
      current.run?.state === "alive" && `A run is alive, running since ${showTime(current.run.ts)} UTC.`,
      ["Not started", "Unfinished"].includes(verdict.headline) && verdict.reason !== step.reason && verdict.reason,
      ...openQuestions(state).map(({ gap, text }) => !reason.includes(text) && `A question on ${gap}: ${text}`),
      ...owed.map(({ id, review }) => `To review for ${id}: ${review} To turn it down: \`${rejectCommand(id)}\``),
      ...cautionsOf(current),
      verdict.advice,
      ...(current.checkChanges ?? []).slice(-MOST_CHANGES).map(landedChangeText),
      ...goals.map((goal) => explainGoal(history, goal).findings[0]),
      ...stuck.map(({ id }) => `${id}: ${obstacleText(triesAt(history, id)) ?? "No sprint has worked on it."}`),
      ...regressions.map(regressionText),
      cause === "budget" && `Spent against the budget: ${spent}.`,
      cause === "budget" &&
        state.spent.sprints > RECENT_SPRINTS &&
        `The last ${counted(RECENT_SPRINTS, "sprint")} are shown.`,
    ],
    links: [
      ...linksTo(history, [state.report?.id, state.eval?.id, ...state.stops.map(({ id }) => id)]),
      ...causeLinks(history, cause),
      ...given(state.sprints.map(({ id }) => history.sprints.get(id))).map(attemptLink),
      ...goals.flatMap((goal) => goalLinks(history, goal)),
      ...regressions.flatMap(({ sprints }) => sprints.map(attemptLink)),
    ],
    next: verdict.advice || isAlive || verdict.word === "Interrupted" ? verdict.next : nextCommand(state, step),
  };
}

function goalsBehind({ state, goals }: History, cause: ProblemCode | undefined): GoalRecord[] {
  const holding = state.retirements.filter((one) => stillHolds(state, one));
  const ids =
    cause === "goals-failed"
      ? state.retiredInARow
      : cause === "gaps-held"
        ? holding.map(({ goal }) => goal)
        : given([cause === undefined && goalInFlight(state)?.id]);
  return given(ids.map((id) => goals.get(id)));
}

function causeLinks(history: History, cause: ProblemCode | undefined): Link[] {
  const { state } = history;
  const ran = [...history.sprints.values()].filter(({ number }) => number !== undefined);
  const newest = (count: number, sprints = ran): Link[] => (count > 0 ? sprints.slice(-count).map(attemptLink) : []);
  switch (cause) {
    case "budget":
      return [...linksTo(history, [state.approval?.id]), ...newest(Math.min(state.spent.sprints, RECENT_SPRINTS))];
    case "agent-failing":
      return newest(
        state.outage?.aborts ?? 0,
        ran.filter(({ closed }) => closed?.data.retryAt === undefined),
      );
    case "needs-review": {
      const claims = new Map(
        ran.filter(({ closed }) => closed?.data.outcome === "done").map((one) => [one.intent?.data.gap, one]),
      );
      const proposed = proposalsThatAre(state, "waiting").map(({ sprint }) => history.sprints.get(sprint));
      return given([...proposed, ...state.criteria.map(({ id, review }) => review && claims.get(id))]).map(attemptLink);
    }
    case "stalled":
      return newest(RECENT_SPRINTS);
    case "question":
      return given(openQuestions(state).map(({ sprint }) => history.sprints.get(sprint))).map(attemptLink);
    case "skipped":
      return linksTo(
        history,
        history.events.map(({ type, id }) => type === "gap.skipped" && id),
      );
    case "environment":
      return linksTo(history, [history.events.findLast(({ type }) => type === "environment.failed")?.id]);
    case "commit-refused":
      return newest(
        RECENT_SPRINTS,
        ran.filter(({ closed }) => closed && hasFinding(closed.data, "hook-skipped")),
      );
    case "checkout-busy":
      return linksTo(history, [history.events.findLast(({ type }) => type === "sprint.waiting")?.id]);
    case "unapproved":
    case "pins-changed":
      return linksTo(history, [state.baseline?.id, state.approval?.id]);
    default:
      return newest(state.outage === null || firstFreeAt(state) === null ? 0 : 1);
  }
}
