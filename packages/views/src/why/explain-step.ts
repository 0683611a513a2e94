import { stillHolds } from "@mission-ledger/core/hold";
import { goalInFlight } from "@mission-ledger/core/state";
import { counted } from "@mission-ledger/core/words";
import type { Step } from "@mission-ledger/tick/step";
import type { GoalRecord, History } from "../history/history.ts";
import { regressionText } from "../history/sprint-words.ts";
import { criteriaStatus } from "../status.ts";
import { spentText } from "../status-words.ts";
import { nextCommand, stepLine } from "../step-text.ts";
import { given } from "../values.ts";
import { attemptLink, goalLinks, type Link, linksTo } from "./evidence.ts";
import { type Explanation, explainGoal } from "./explain.ts";

const RECENT_SPRINTS = 10;

/** Why the present step is what it is. */
export function explainStep(history: History, step: Step): Explanation {
  const { state } = history;
  const cause = step.action === "BLOCKED" ? step.cause : undefined;
  const broken = new Set(criteriaStatus(state).flatMap(({ id, regression }) => (regression ? [id] : [])));
  const lastBreaks = new Map(history.regressions.map((one) => [one.criterion, one]));
  const regressions = [...lastBreaks.values()].filter(({ criterion }) => broken.has(criterion));
  const goals = goalsBehind(history, cause);
  const spent = spentText({ spent: state.spent, budget: state.approval?.mission.budget ?? null });
  return {
    findings: [
      stepLine(step),
      ...goals.map((goal) => explainGoal(history, goal).findings[0]),
      ...regressions.map(regressionText),
      cause === "budget" && `Spent since the approval: ${spent}.`,
      cause === "budget" &&
        state.spent.sprints > RECENT_SPRINTS &&
        `The last ${counted(RECENT_SPRINTS, "sprint")} are shown.`,
    ],
    links: [
      ...linksTo(history, [state.report?.id, state.eval?.id, ...state.stops.map(({ id }) => id)]),
      ...causeLinks(history, cause),
      ...goals.flatMap((goal) => goalLinks(history, goal)),
      ...regressions.flatMap(({ sprints }) => sprints.map(attemptLink)),
    ],
    next: nextCommand(state, step),
  };
}

function goalsBehind({ state, goals }: History, cause: string | undefined): GoalRecord[] {
  const holding = state.retirements.filter((one) => stillHolds(state, one));
  const ids =
    cause === "goals-failed"
      ? state.retiredInARow
      : cause === "gaps-held"
        ? holding.map(({ goal }) => goal)
        : given([cause === undefined && goalInFlight(state)?.id]);
  return given(ids.map((id) => goals.get(id)));
}

function causeLinks(history: History, cause: string | undefined): Link[] {
  const { state } = history;
  const ran = [...history.sprints.values()].filter(({ number }) => number !== undefined);
  const newest = (count: number, sprints = ran): Link[] => (count > 0 ? sprints.slice(-count).map(attemptLink) : []);
  switch (cause) {
    case "budget":
      return [...linksTo(history, [state.approval?.id]), ...newest(Math.min(state.spent.sprints, RECENT_SPRINTS))];
    case "agent-failing":
      return newest(
        state.aborts,
        ran.filter(({ closed }) => closed?.data.retryAt === undefined),
      );
    case "needs-review": {
      const claims = new Map(
        ran.filter(({ closed }) => closed?.data.outcome === "done").map((one) => [one.intent?.data.gap, one]),
      );
      return given(state.reviews.map(({ criterion }) => claims.get(criterion))).map(attemptLink);
    }
    case "unapproved":
    case "pins-changed":
      return linksTo(history, [state.baseline?.id, state.approval?.id]);
    default:
      return newest(state.retryAt === null ? 0 : 1);
  }
}
