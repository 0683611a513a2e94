import { policyOf } from "../approval.ts";
import type { EventOf } from "../event.ts";
import { resultFor } from "../gaps.ts";
import { holderOf, isLastRound, stillHolds } from "../hold.ts";
import { end } from "../past.ts";
import { shortfallOf } from "../progress.ts";
import { criterionOf, criterionState, type Goal, type GoalGap, type MissionState } from "../state.ts";
import { isWaiting } from "../steering.ts";
import { moveToNextAgent } from "./nowhere.ts";

export function goalDerived(state: MissionState, { id, ts, data }: EventOf<"goal.derived">): void {
  state.goal = {
    id,
    ts,
    eval: data.eval,
    state: data.baseline === state.baseline?.id ? "active" : "superseded",
    gaps: data.gaps.map((gap) => untriedGap(state, gap)),
  };
  if (!data.frees) return;
  // Two branches can begin the same round.
  if (state.retirements.some(({ goal }) => data.frees?.includes(goal))) state.round += 1;
  freeGoals(state, data.frees);
}

export function freeGoals(state: MissionState, frees: string[]): void {
  state.retirements = state.retirements.filter(({ goal }) => !frees.includes(goal));
}

function untriedGap(state: MissionState, id: string): GoalGap {
  const result = resultFor(state.report?.results, id);
  const criterion = criterionOf(state, id);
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
  if (!isRepeat && countsTowardBreaker(state, latest)) state.retiredInARow.push(data.goal);
  if (latest && !isRepeat) escalate(state, latest, data.open);
  // With no breaker to end them, goals that fail on regressions alone would pile up.
  state.retirements = state.retirements.filter(
    (one) =>
      one.goal === data.goal ||
      one.open.some((id) => holderOf(state, id) === one.goal) ||
      (isLastRound(state) && stillHolds(state, one)),
  );
}

/** Count a retired goal only if an agent really tried it. */
function countsTowardBreaker(state: MissionState, goal: Goal | undefined): boolean {
  return policyOf(state).maxRetired !== undefined && goal?.gaps.some(({ worked }) => worked) !== false;
}

/** A gap that real tries did not improve goes to the next agent. */
function escalate(state: MissionState, goal: Goal, open: string[]): void {
  for (const { id, worked, news } of goal.gaps) {
    const criterion = criterionState(state, id);
    if (criterion && worked && !news && open.includes(id) && !isWaiting(state, id)) moveToNextAgent(state, criterion);
  }
}
