import type { EventOf } from "../event.ts";
import { isVoid } from "../fresh.ts";
import { resultFor } from "../gaps.ts";
import { present } from "../gates/gate.ts";
import { kindOf } from "../method.ts";
import { valuesOf } from "../noise.ts";
import { isProgress, shortfallOf } from "../progress.ts";
import { allEqual } from "../sample.ts";
import type { EventData, Result } from "../schema/events.ts";
import type { Criterion } from "../schema/mission.ts";
import { isOpenEnded, readTarget } from "../schema/target.ts";
import { type CriterionState, type Goal, goalInFlight, type MissionState } from "../state.ts";
import { environmentMeasured } from "./environment.ts";
import { noteFilesOfStuckGaps } from "./nowhere.ts";
import { recordBest, recordVariation } from "./readings.ts";
import { observationOf, recordEffects, recordReading } from "./recent.ts";
import { recorded } from "./recorded.ts";
import { reviewAfterVerdict } from "./review.ts";
import { spend } from "./totals.ts";

// What a report changes. Each result goes into its criterion's record. A first pass, or a best value for the whole
// baseline, is progress for the night and renews the patience. A best value for the goal in flight renews that gap's
// tries. A report that is void, or of another baseline, changes none of this.

type Assessed = EventData<"state.assessed">;

export function stateAssessed(state: MissionState, event: EventOf<"state.assessed">): void {
  const { data } = event;
  if (!isVoid(data) && data.baseline === state.baseline?.id) recordResults(state, state.baseline.criteria, data);
  environmentMeasured(state, data);
  noteFilesOfStuckGaps(state, data.tree);
  if (data.hookAccepts) delete state.skippedHookSince;
  spend(state, data.usage);
  state.seen += 1;
  state.report = recorded(event);
}

function recordResults(state: MissionState, criteria: Criterion[], report: Assessed): void {
  const { results } = report;
  const isOfSameTree =
    state.report?.baseline === report.baseline &&
    (report.tree === undefined ? report.confirm || report.final : report.tree === state.report.tree);
  const improved: string[] = [];
  const regressions: string[] = [];
  criteria.forEach((criterion, index) => {
    // Results come in the mission's order, so the search is seldom needed.
    const result = results[index]?.criterion === criterion.id ? results[index] : resultFor(results, criterion.id);
    const record = state.criteria[index];
    if (!result || !record) return;
    if (record.measured?.hasPassed && !result.passed) regressions.push(criterion.id);
    if (recordResult(record, criterion, result, report)) improved.push(criterion.id);
    if (result.standing) return;
    if (kindOf(criterion) === "judge") recordJudgment(state, record, result, report);
    else if (record.measured)
      recordVariation(
        record.measured,
        result,
        isOfSameTree ? resultFor(state.report?.results, criterion.id) : undefined,
      );
  });
  if (improved.length > 0) state.sprintsWithoutProgress = 0;
  const goal = goalInFlight(state);
  if (goal) recordGoalProgress(goal, criteria, results, { improved, regressions });
  recordEffects(state, results, regressions);
}

/** Returns whether it is a first pass or a new best value. */
function recordResult(record: CriterionState, criterion: Criterion, result: Result, { commit }: Assessed): boolean {
  record.measured ??= {
    hasPassed: false,
    first: observationOf(result),
    recent: [],
    flaky: false,
    ...(!result.passed && { wasGap: true }),
  };
  const { measured } = record;
  const isFirstPass = result.passed && !measured.hasPassed;
  measured.hasPassed ||= result.passed;
  recordReading(measured, result);
  // A question about what now passes needs no answer.
  if (result.passed && record.question) delete record.question;
  const hasImproved = recordBest(measured, criterion, result, commit) || isFirstPass;
  if (record.nowhere && (hasImproved || result.passed)) delete record.nowhere;
  return hasImproved;
}

function recordJudgment(
  state: MissionState,
  record: CriterionState,
  { passed, cause, votes, unsure }: Result,
  { tree, commit, confirm }: Assessed,
): void {
  record.judgment = present({ passed, reason: cause, tree, commit });
  record.votes = {
    hasRefused: record.votes?.hasRefused || !passed || votes?.includes(false) === true,
    isConfirmed: passed && (unsure || record.votes?.isConfirmed || (confirm === true && votes !== undefined)),
    sprints: state.sprintsClosed,
  };
  delete record.awaitsJudge;
  reviewAfterVerdict(record, { passed, unsure });
}

function recordGoalProgress(
  goal: Goal,
  criteria: Criterion[],
  results: Result[],
  { improved, regressions }: { improved: string[]; regressions: string[] },
): void {
  for (const gap of goal.gaps) {
    if (improved.includes(gap.id)) gap.news = true;
    const result = resultFor(results, gap.id);
    gap.failing = result?.passed !== true;
    if (result?.value === undefined) continue;
    const criterion = criteria.find(({ id }) => id === gap.id);
    const now = shortfallOf(criterion, result);
    if (now === undefined) continue;
    gap.shortfall ??= { start: now, best: now };
    // A mean, or a number with no finish line, has gained only if that was progress for the night.
    const isExact = allEqual(valuesOf(result)) && !isOpenEnded(readTarget(criterion?.target));
    const hasGained = isExact ? isProgress(gap.shortfall, now, criterion?.step) : improved.includes(gap.id);
    if (hasGained && regressions.every((id) => id === gap.id)) {
      gap.shortfall.best = now;
      gap.attempts = 0;
    }
  }
}
