import type { EventOf } from "../event.ts";
import { resultFor } from "../gaps.ts";
import { stillHolds } from "../hold.ts";
import { end } from "../past.ts";
import { shortfallOf } from "../progress.ts";
import type { GoalGap, MissionState } from "../state.ts";

export function goalDerived(state: MissionState, { id, ts, data }: EventOf<"goal.derived">): void {
  state.goal = {
    id,
    ts,
    eval: data.eval,
    state: data.baseline === state.baseline?.id ? "active" : "superseded",
    gaps: data.gaps.map((gap) => untriedGap(state, gap)),
  };
}

function untriedGap(state: MissionState, id: string): GoalGap {
  const result = resultFor(state.report?.results, id);
  const criterion = state.baseline?.criteria.find((one) => one.id === id);
  const start = shortfallOf(criterion, result);
  const shortfall = start === undefined ? null : { start, best: start };
  return { id, failing: result?.passed !== true, tries: 0, attempts: 0, intents: [], extraIntents: 0, shortfall };
}

export function goalMet(state: MissionState, { data }: EventOf<"goal.met">): void {
  if (state.goal?.id === data.goal) end(state.goal, "met");
  resetBreaker(state);
}

export function resetBreaker(state: MissionState): void {
  state.retiredInARow = [];
  // Forgetting the retirements that hold nothing keeps the state bounded. The last stays: a lift names it.
  state.retirements = state.retirements.filter((one, index, all) => index === all.length - 1 || stillHolds(state, one));
}

export function goalRetired(state: MissionState, { data }: EventOf<"goal.retired">): void {
  const latest = state.goal?.id === data.goal ? state.goal : undefined;
  const earlier = state.retirements.find(({ goal }) => goal === data.goal);
  const isRepeat = earlier !== undefined || latest?.state === "retired";
  end(latest, "retired");
  if (data.baseline !== state.baseline?.id) return;
  if (earlier) earlier.open = [...new Set([...earlier.open, ...data.open])];
  else state.retirements.push({ goal: data.goal, open: data.open });
  if (!isRepeat) state.retiredInARow.push(data.goal);
}
