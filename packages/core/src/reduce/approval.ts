import type { EventOf } from "../event.ts";
import { supersede } from "../past.ts";
import { isSame } from "../same.ts";
import type { EventData } from "../schema/events.ts";
import type { CriterionState, MissionState, Review } from "../state.ts";
import { forgetAborts } from "./aborts.ts";
import { environmentApproved, environmentLifted } from "./environment.ts";
import { freeGoals, resetBreaker } from "./goal.ts";
import { freeStuckGaps } from "./nowhere.ts";
import { recorded } from "./recorded.ts";
import { freeGap } from "./steering.ts";

// What a baseline, an approval and a lift reset. A new baseline keeps the record of each criterion that is unchanged,
// but not its measurements if the person accepted other tests. An approval frees every hold and forgets the aborts.
// Only `resetBudget` resets the spending.

export function baselineSet(state: MissionState, event: EventOf<"baseline.set">): void {
  const { data } = event;
  const before = new Map(state.baseline?.criteria.map((criterion) => [criterion.id, criterion]));
  const records = new Map(state.criteria.map((record) => [record.id, record]));
  const unchanged = new Set(data.criteria.filter((one) => isSame(one, before.get(one.id))).map((one) => one.id));
  const isMeasuredAnew = isRepinned(state, data);
  state.criteria = data.criteria.map((criterion): CriterionState => {
    const record = records.get(criterion.id);
    if (record && unchanged.has(criterion.id) && !data.forgetsResults) {
      if (isMeasuredAnew) delete record.measured;
      return record;
    }
    // A person's answer stands for as long as the question does.
    const answered =
      criterion.review !== undefined && criterion.review === before.get(criterion.id)?.review && record?.review;
    // A manual step is the person's from the start, so no sprint has to claim it.
    const review: Review | undefined = answered || (criterion.manual ? { state: "claimed" } : undefined);
    return { id: criterion.id, ...(review && { review }) };
  });
  state.hints = state.hints.filter(({ gap }) => gap === undefined || unchanged.has(gap));
  state.attempts = state.attempts.filter(({ gap }) => gap === null || unchanged.has(gap) || data.forgetsResults);
  state.baseline = recorded(event);
  state.retirements = [];
  state.retiredInARow = [];
  supersede(state.goal);
}

/** `baseline new` accepts other tests, so what the old ones measured says nothing. */
function isRepinned({ baseline }: MissionState, { criteria, protect, pins }: EventData<"baseline.set">): boolean {
  if (!baseline || (isSame(baseline.criteria, criteria) && isSame(baseline.protect, protect))) return true;
  return Object.entries(baseline.pins).some(([path, pin]) => (pins[path] ?? pin) !== pin);
}

export function missionApproved(state: MissionState, event: EventOf<"mission.approved">): void {
  const { data } = event;
  environmentApproved(state, data.mission);
  state.approval = recorded(event);
  freeStuckGaps(state);
  if (data.resetBudget) state.spent = { sprints: 0, usd: 0, tokens: 0 };
  forgetAborts(state);
  startAfresh(state, data.frees);
}

export function blockLifted(state: MissionState, { data }: EventOf<"block.lifted">): void {
  if (data.grant === "GOALS") {
    startAfresh(state, data.frees);
    for (const gap of data.gaps ?? []) freeGap(state, gap);
  } else if (data.grant === "SPRINTS") forgetAborts(state);
  else environmentLifted(state);
}

function startAfresh(state: MissionState, frees: string[]): void {
  freeGoals(state, frees);
  resetBreaker(state);
  state.round = 1;
  state.sprintsWithoutProgress = 0;
}
