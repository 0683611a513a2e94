import { agentLevel } from "../agents.ts";
import { present } from "../gates/gate.ts";
import { canGoNowhere, isStuck, MOST_GOING_NOWHERE, refusalsOf } from "../nowhere.ts";
import type { EventData } from "../schema/events.ts";
import { type CriterionState, criterionState, goalInFlight, type MissionState, type OpenSprint } from "../state.ts";

export function recordGoingNowhere(state: MissionState, sprint: OpenSprint, closed: EventData<"sprint.closed">): void {
  if (closed.landed) freeStuckGaps(state);
  const record = criterionState(state, sprint.gap);
  if (!record || !canGoNowhere(state, record.id, closed)) return;
  // A weaker agent stood in, which says nothing of the gap's own.
  if ((sprint.agent ?? 0) < agentLevel(state, record.id)) return;
  const refusals = refusalsOf(closed);
  if (refusals.length === 0 && (closed.changedFiles || closed.landed)) {
    delete record.nowhere;
    return;
  }
  const before = record.nowhere ?? { sprints: 0, refusals: [] };
  const isRepeat =
    refusals.length === 0 || before.refusals.length === 0 || refusals.some((one) => before.refusals.includes(one));
  record.nowhere = present({
    sprints: isRepeat ? before.sprints + 1 : 1,
    refusals: refusals.length > 0 ? refusals : before.refusals,
    note: closed.note ?? before.note,
  });
  if (record.nowhere.sprints < MOST_GOING_NOWHERE || !moveToNextAgent(state, record)) return;
  renewTries(state, record.id);
}

export function renewTries(state: MissionState, gapId: string): void {
  const gap = goalInFlight(state)?.gaps.find(({ id }) => id === gapId);
  if (gap) Object.assign(gap, { attempts: 0, unfinished: 0, worked: false });
}

/** Returns whether there was one. A gap never moves back, so it renews the patience once for each agent at most. */
export function moveToNextAgent(state: MissionState, record: CriterionState): boolean {
  const level = agentLevel(state, record.id) + 1;
  record.escalations = level;
  if (level >= state.agents.length) return false;
  delete record.nowhere;
  state.sprintsWithoutProgress = 0;
  return true;
}

export function freeStuckGaps(state: MissionState): void {
  for (const record of state.criteria) if (isStuck(state, record.id)) delete record.nowhere;
}

/** The first report after a gap got stuck says on which files. One of other files frees it, whoever changed them. */
export function noteFilesOfStuckGaps(state: MissionState, tree: string | undefined): void {
  for (const record of state.criteria) {
    const { nowhere } = record;
    if (!nowhere || nowhere.sprints < MOST_GOING_NOWHERE || tree === undefined) continue;
    nowhere.tree ??= tree;
    if (nowhere.tree !== tree) delete record.nowhere;
  }
}
