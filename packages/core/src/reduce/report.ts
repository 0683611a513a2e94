import { isVersion2 } from "../approval.ts";
import type { EventOf } from "../event.ts";
import { isVoid } from "../fresh.ts";
import { resultFor } from "../gaps.ts";
import { present } from "../gates/gate.ts";
import { isProgress, shortfallOf } from "../progress.ts";
import type { EventData, Result } from "../schema/events.ts";
import { type Best, type Goal, goalInFlight, type MissionState } from "../state.ts";
import { recordEffects, recordTrends } from "./recent.ts";
import { recorded } from "./recorded.ts";
import { spend } from "./totals.ts";

export function stateAssessed(state: MissionState, event: EventOf<"state.assessed">): void {
  const { data } = event;
  if (!isVoid(data) && data.baseline === state.baseline?.id) {
    if (isVersion2(state)) {
      recordNews(state, data.results);
      recordJudgments(state, data);
      // A question about what now passes needs no answer.
      state.questions &&= state.questions.filter(({ gap }) => !resultFor(data.results, gap)?.passed);
    }
    const regressions = recordPasses(state, data.results);
    const goal = goalInFlight(state);
    if (goal) recordProgress(state, goal, data.results, regressions);
    recordEffects(state, data.results, regressions);
    recordTrends(state, data.results);
  }
  spend(state, data.usage);
  state.seen += 1;
  state.report = recorded(event);
}

/** News is a criterion's first pass, or a new best shortfall on this baseline. */
function recordNews(state: MissionState, results: Result[]): void {
  const passedBefore = new Set(state.passed);
  const criteria = new Map(state.baseline?.criteria.map((criterion) => [criterion.id, criterion]));
  state.bests ??= [];
  const bests = new Map(state.bests.map((best) => [best.criterion, best]));
  const news = new Set<string>();
  for (const result of results) {
    const { criterion: id, passed, value } = result;
    if (passed && !passedBefore.has(id)) news.add(id);
    const criterion = criteria.get(id);
    const now = shortfallOf(criterion, result);
    if (now === undefined) continue;
    const best = bests.get(id);
    const whole = Number.isInteger(value);
    if (!best) state.bests.push({ criterion: id, start: now, best: now, whole });
    else if (improves(best, now, whole, criterion?.step)) news.add(id);
  }
  if (news.size > 0) state.sinceNews = 0;
  for (const gap of goalInFlight(state)?.gaps ?? []) if (news.has(gap.id)) gap.news = true;
}

/** Smaller gains leave the best where it is, so that they add up to a step. */
function improves(best: Best, now: number, whole: boolean, step: number | undefined): boolean {
  best.whole &&= whole;
  if (!isProgress(best, now, step ?? (best.whole ? 1 : undefined))) return false;
  best.best = now;
  return true;
}

function recordJudgments(state: MissionState, { results, tree, commit }: EventData<"state.assessed">): void {
  for (const { id, judge } of state.baseline?.criteria ?? []) {
    const result = judge === undefined ? undefined : resultFor(results, id);
    if (!result || result.standing) continue;
    const others = state.judgments?.filter(({ criterion }) => criterion !== id) ?? [];
    state.judgments = [
      ...others,
      present({ criterion: id, passed: result.passed, reason: result.cause, tree, commit }),
    ];
    state.unjudged = state.unjudged?.filter((one) => one !== id) ?? [];
  }
}

/** Returns the regressions. */
function recordPasses(state: MissionState, results: Result[]): string[] {
  const passedBefore = new Set(state.passed);
  const regressions: string[] = [];
  for (const { criterion, passed } of results) {
    if (passed && !passedBefore.has(criterion)) state.passed.push(criterion);
    if (!passed && passedBefore.has(criterion)) regressions.push(criterion);
  }
  return regressions;
}

function recordProgress(state: MissionState, goal: Goal, results: Result[], regressions: string[]): void {
  for (const gap of goal.gaps) {
    const result = resultFor(results, gap.id);
    gap.failing = result?.passed !== true;
    const criterion = state.baseline?.criteria.find(({ id }) => id === gap.id);
    const now = shortfallOf(criterion, result);
    if (now === undefined) continue;
    gap.shortfall ??= { start: now, best: now };
    if (isProgress(gap.shortfall, now, criterion?.step) && regressions.every((id) => id === gap.id)) {
      gap.shortfall.best = now;
      gap.attempts = 0;
    }
  }
}
