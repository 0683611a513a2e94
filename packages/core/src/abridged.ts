import type { EventOf, MissionEvent } from "./event.ts";
import { gapsOf } from "./gaps.ts";
import { kindOf } from "./method.ts";
import { standingResult } from "./results.ts";
import type { Gap, Result } from "./schema/events.ts";
import { goalInFlight, type MissionState } from "./state.ts";

// A ledger should grow with the work, and not with the work times the number of criteria. So a line leaves out what the
// state before it already says: a report has no judge's verdict that merely stands, and an eval lists only its first
// gaps. The reducer puts them back, so the state and the views hold both in full.
//
// After a merge the state may not be the one that the writer saw. But then the report is stale, or the eval is not of
// the newest report, and no decision rests on either.

const GAPS_LISTED = 10;

export function withoutStanding(results: Result[]): Result[] {
  return results.filter(({ standing }) => !standing);
}

export function firstGaps(gaps: Gap[]): { gaps: Gap[]; more?: number } {
  const more = gaps.length - GAPS_LISTED;
  return more > 0 ? { gaps: gaps.slice(0, GAPS_LISTED), more } : { gaps };
}

/** The event with all that its line left out. One that left nothing out is returned as it is. */
export function inFull(state: MissionState, event: MissionEvent): MissionEvent {
  if (event.type === "state.assessed") return wholeReport(state, event);
  return event.type === "eval.made" ? wholeEval(state, event) : event;
}

export function wholeReport(state: MissionState, event: EventOf<"state.assessed">): EventOf<"state.assessed"> {
  const { data } = event;
  const { baseline } = state;
  if (data.baseline !== baseline?.id || data.results.length >= baseline.criteria.length) return event;
  const listed = new Map(data.results.map((result) => [result.criterion, result]));
  const results = baseline.criteria.flatMap(
    (criterion, index) =>
      listed.get(criterion.id) ??
      (kindOf(criterion) === "judge" ? standingResult(criterion.id, state.criteria[index]?.judgment) : []),
  );
  return { ...event, data: { ...data, results } };
}

function wholeEval(state: MissionState, event: EventOf<"eval.made">): EventOf<"eval.made"> {
  if (!event.data.more) return event;
  const { more: _count, ...data } = event.data;
  const { report } = state;
  const goal = goalInFlight(state);
  if (data.state !== report?.id || data.goal !== (goal?.id ?? null)) return event;
  const gaps = gapsOf(state, report.results, goal);
  // A merge can change which gaps a goal answers for, but must not leave an unmet eval with none.
  return gaps.length > 0 ? { ...event, data: { ...data, gaps } } : event;
}
