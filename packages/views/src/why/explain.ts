import { policyOf } from "@mission-ledger/core/approval";
import { isOfType, type LedgerEvent } from "@mission-ledger/core/event";
import { missionGaps } from "@mission-ledger/core/gaps";
import { holderOf, isLastRound, stillHolds } from "@mission-ledger/core/hold";
import { liftHint } from "@mission-ledger/core/lift-hint";
import { MOST_GOING_NOWHERE } from "@mission-ledger/core/nowhere";
import { waitsFor } from "@mission-ledger/core/order";
import { reviewOf } from "@mission-ledger/core/review";
import { criterionOf, hasPassed, type MissionState } from "@mission-ledger/core/state";
import { questionOf } from "@mission-ledger/core/steering";
import { counted, listed, shortId } from "@mission-ledger/core/words";
import { landedChanges, landedChangeText } from "../check-changes.ts";
import { type GoalRecord, type History, type SprintRecord, stateOf } from "../history/history.ts";
import { earlierFindings } from "../history/judge-findings.ts";
import {
  factsOf,
  obstacleText,
  overWholeCourse,
  regressionText,
  sprintText,
  triesAt,
  usageOf,
} from "../history/sprint-words.ts";
import { namedBy } from "../history/subjects.ts";
import { readingsText } from "../readings.ts";
import { hasFinding, isAllowable } from "../sprint-facts.ts";
import type { CriterionStatus } from "../status.ts";
import { ALLOW_IT, firstAndNow, resultOf } from "../status-words.ts";
import { hintCommand, rejectCommand } from "../step-text.ts";
import { given, joined, OPINION, type Optional, showUsage } from "../values.ts";
import { attemptLink, goalLinks, type Link, link, linksTo } from "./evidence.ts";

/** What the evidence shows of one subject. */
export interface Explanation {
  findings: Optional<string>[];
  links: Link[];
  next?: string | undefined;
}

/** Why a criterion is not settled and what a person can do about it, as `why` and the report tell it. */
export function obstacleOf(history: History, criterion: CriterionStatus): Pick<Explanation, "findings" | "next"> {
  const { id, passed, held, skipped, awaitingReview } = criterion;
  const tries = triesAt(history, id);
  const last = tries.at(-1);
  if (awaitingReview && history.state.baseline?.criteria.some((one) => one.id === id && one.manual)) {
    const manual = "It is a step for a person, who accepts it once it is done.";
    return { findings: [manual, ...orderText(history.state, criterion)], next: `mission accept ${id}` };
  }
  if (awaitingReview) {
    const isEmpty = last && hasFinding(factsOf(last), "no-change");
    const claim =
      criterion.decidedBy === "model"
        ? "Its judge could not tell, so only a person can accept it."
        : `A sprint claims it${isEmpty ? ", though it changed no file" : ""}, and only a person can accept that.`;
    return { findings: [claim], next: `mission accept ${id}` };
  }
  if (passed) return { findings: [] };
  const question = questionOf(history.state, id);
  const holder = held ? holderOf(history.state, id) : undefined;
  const denied = isDenied(history, id);
  const review = reviewOf(history.state, id);
  // A lift answers no question, and undoes a skip only when nothing else is left.
  const freeIt = question || skipped || criterion.stuck ? hintCommand(id) : holder && liftHint(holder);
  return {
    findings: [
      question && `It waits for an answer to the question of sprint ${shortId(question.sprint)}: ${question.text}`,
      review?.state === "rejected" && review.reason && `A person rejected it: ${review.reason}`,
      skipped && "A person skipped it, so no sprint starts on it.",
      ...orderText(history.state, criterion),
      obstacleText(tries),
      holder && !question && !skipped && `It is held, since goal ${shortId(holder)} ended with it still failing.`,
      denied ? ALLOW_IT : holder && !question && !skipped && freeing(history),
    ],
    next: denied ? "mission approve" : freeIt,
  };
}

/** What a gap waits for, and what waits for it. */
function orderText(state: MissionState, { id, waitsFor: earlier, stuck }: CriterionStatus): string[] {
  const later = missionGaps(state, state.report?.results ?? []).flatMap((gap) =>
    waitsFor(state, gap.id).includes(id) ? gap.id : [],
  );
  return given([
    earlier && `It waits for ${listed(earlier)}, and gets no sprint before then.`,
    later.length > 0 && `Waiting for it: ${listed(later)}.`,
    stuck &&
      `Its last ${MOST_GOING_NOWHERE} sprints changed nothing, or were refused in the same way. It waits for a hint, or for other code to land.`,
  ]);
}

function isDenied(history: History, gap: string): boolean {
  const last = triesAt(history, gap).at(-1)?.closed;
  const isSinceApproval = last && last.seq > (history.byId.get(history.state.approval?.id ?? "")?.seq ?? 0);
  return Boolean(isSinceApproval && last.data.findings?.some(isAllowable));
}

function freeing({ state }: History): string {
  return isLastRound(state)
    ? "A hint or a lift frees it, and so does a new approval or a new baseline."
    : "The next round frees it, and so does a hint or a lift.";
}

const RESULTS = {
  pass: "passes",
  fail: "fails",
  review: "awaits a review",
  unknown: "has no measurement that counts",
};

export function explainGap(history: History, criterion: CriterionStatus): Explanation {
  const { id, target, cause, decidedBy } = criterion;
  const { state } = history;
  const goals = [...history.goals.values()].filter(({ derived }) => derived.data.gaps.includes(id));
  const sprints = triesAt(history, id);
  const regressions = history.regressions.filter((one) => one.criterion === id);
  const lastBreak = regressions.at(-1);
  const steering = history.events.filter(
    (event) =>
      (isOfType(event, "review.accepted", "review.rejected") && event.data.criterion === id) ||
      (isOfType(event, "hint.given", "gap.skipped") && event.data.gap === id),
  );
  const { review, judge } = criterionOf(state, id) ?? {};
  const readings = firstAndNow(overWholeCourse(history, criterion)).join(" → ");
  const { findings, next } = obstacleOf(history, criterion);
  const isOpen = state.sprints.some(({ gap }) => gap === id);
  return {
    findings: [
      `${id} ${RESULTS[resultOf(criterion)]}: ${joined([readings, readingsText(criterion.readings), target && `target ${target}`, !criterion.findings && cause], ", ")}.`,
      criterion.findings && `The judge: ${criterion.findings}`,
      ...earlierFindings(history, id).map((found) => `It earlier found: ${found}`),
      decidedBy === "model" && `It rests on ${OPINION} of: ${judge}`,
      review && `To review: ${review}`,
      sprints.length > 0
        ? `It has had ${costOf(sprints)}.`
        : isOpen
          ? "Its first sprint is open."
          : "No sprint has worked on it.",
      lastBreak && `${criterion.regression ? "It is a regression" : "Earlier"}: ${regressionText(lastBreak)}`,
      criterion.flaky && "It is flaky: it has both failed and passed on the same files.",
      ...findings,
      criterion.awaitingReview && `To turn it down: \`${rejectCommand(id)}\``,
    ],
    links: [
      ...linksTo(history, [state.report?.id]),
      ...goals.flatMap((goal) => goalLinks(history, goal, id)),
      // A sprint on a regression belongs to a goal that doesn't list it.
      ...sprints.map(attemptLink),
      ...steering.map((event) => link(event)),
      ...regressions.flatMap((one) => [...one.sprints.map(attemptLink), link(one.report, regressionText(one))]),
    ],
    next,
  };
}

export function explainGoal(history: History, goal: GoalRecord): Explanation {
  const { id, data } = goal.derived;
  const { state } = history;
  const retirement = state.retirements.find((one) => one.goal === id && stillHolds(state, one));
  const ran = goal.sprints.filter(({ number }) => number !== undefined);
  const own = new Set(ran);
  const holds = retirement?.open.filter((gap) => !hasPassed(state, gap)) ?? [];
  return {
    findings: [
      `Goal ${shortId(id)} (${listed(data.gaps)}) ${goalEnding(history, goal)}`,
      `It has had ${costOf(ran)}.`,
      ...history.regressions.filter(({ sprints }) => sprints.some((one) => own.has(one))).map(regressionText),
      retirement &&
        `It holds ${listed(holds)}. ${holds.some((gap) => isDenied(history, gap)) ? ALLOW_IT : freeing(history)}`,
    ],
    links: [...linksTo(history, [data.eval]), ...goalLinks(history, goal)],
    next: retirement && (holds.some((gap) => isDenied(history, gap)) ? "mission approve" : liftHint(id)),
  };
}

function goalEnding(history: History, goal: GoalRecord): string {
  const { ended } = goal;
  if (ended?.type === "goal.met") {
    const owed = history.owed.get(ended.id);
    return `${owed ? `ended with a review of ${listed(owed)} owed` : "was met"}, by eval ${shortId(ended.data.eval)}.`;
  }
  if (ended) {
    const failing = listed(ended.data.open) || "a regression outside it";
    return `was retired when its tries ran out: eval ${shortId(ended.data.eval)} still listed ${failing}.`;
  }
  if (stateOf(history, goal) === "superseded") return "was superseded by a later goal or baseline, and holds nothing.";
  return `is in flight. A gap gets ${counted(policyOf(history.state).attemptsPerGap, "try", "tries")} without progress.`;
}

export function explainSprint(history: History, sprint: SprintRecord): Explanation {
  const { intent, opened, measured } = sprint;
  const { landed, proposal } = factsOf(sprint);
  return {
    findings: [
      sprintText(sprint),
      ...landedChanges(history.state, [factsOf(sprint)]).map(landedChangeText),
      !landed && proposal && `It proposed: ${proposal}`,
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
      linksTo(history, [event.id])[0]?.text,
      `It is ${event.type} ${event.id}, written by ${name ?? `the ${role}`}.`,
      ...regressions.map(regressionText),
    ],
    links: [
      ...linksTo(history, namedBy(event)),
      ...linksTo(history, [event.id, ...history.events.map((other) => namedBy(other).includes(event.id) && other.id)]),
      ...[...effects, ...regressions.flatMap(({ sprints }) => sprints)].map(attemptLink),
    ],
  };
}

function costOf(sprints: SprintRecord[]): string {
  return given([counted(sprints.length, "sprint"), showUsage(usageOf(sprints))]).join(", costing ");
}
