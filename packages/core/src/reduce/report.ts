import { isVersion2 } from "../approval.ts";
import type { EventOf } from "../event.ts";
import { isVoid } from "../fresh.ts";
import { resultFor } from "../gaps.ts";
import { present } from "../gates/gate.ts";
import { isProgress, shortfallOf } from "../progress.ts";
import type { EventData, Result } from "../schema/events.ts";
import { type Goal, goalInFlight, type MissionState } from "../state.ts";
import { recordEffects, recordTrends } from "./recent.ts";
import { recorded } from "./recorded.ts";

export function stateAssessed(state: MissionState, event: EventOf<"state.assessed">): void {
  const { data } = event;
  if (!isVoid(data) && data.baseline === state.baseline?.id) {
    const regressions = recordPasses(state, data.results);
    const goal = goalInFlight(state);
    if (goal) recordProgress(state, goal, data.results, regressions);
    recordEffects(state, data.results, regressions);
    recordTrends(state, data.results);
    recordJudgments(state, data);
  }
  state.seen += 1;
  state.report = recorded(event);
}

function recordJudgments(state: MissionState, { results, tree, commit }: EventData<"state.assessed">): void {
  if (!isVersion2(state)) return;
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
