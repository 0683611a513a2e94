import { agentLevel } from "../agents.ts";
import { isVersion2, policyOf } from "../approval.ts";
import type { EventOf } from "../event.ts";
import { resultFor } from "../gaps.ts";
import { holderOf, stillHolds } from "../hold.ts";
import { end } from "../past.ts";
import { shortfallOf } from "../progress.ts";
import type { Goal, GoalGap, MissionState } from "../state.ts";
import { waitsForPerson } from "../steering.ts";

export function goalDerived(state: MissionState, { id, ts, data }: EventOf<"goal.derived">): void {
  state.goal = {
    id,
    ts,
    eval: data.eval,
    state: data.baseline === state.baseline?.id ? "active" : "superseded",
    gaps: data.gaps.map((gap) => untriedGap(state, gap)),
  };
  if (data.frees) freeGoals(state, data.frees);
}

export function freeGoals(state: MissionState, frees: string[]): void {
  state.retirements = state.retirements.filter(({ goal }) => !frees.includes(goal));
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
  if (!isRepeat && countsTowardBreaker(state, latest)) state.retiredInARow.push(data.goal);
  if (!isVersion2(state)) return;
  if (latest && !isRepeat) escalate(state, latest, data.open);
  // With no breaker to end them, goals that fail on regressions alone would pile up.
  state.retirements = state.retirements.filter(
    ({ goal, open }) => goal === data.goal || open.some((id) => holderOf(state, id) === goal),
  );
}

/** In version 2, a goal that an outage or a person took from the agent is no failure of the work. */
function countsTowardBreaker(state: MissionState, goal: Goal | undefined): boolean {
  return !isVersion2(state) || (policyOf(state).breaker === true && goal?.gaps.some(({ worked }) => worked) !== false);
}

/** A gap that real tries brought no news on goes to the next agent. */
function escalate(state: MissionState, goal: Goal, open: string[]): void {
  for (const { id, worked, news } of goal.gaps) {
    if (!worked || news || !open.includes(id) || waitsForPerson(state, id)) continue;
    const others = state.escalated?.filter(({ gap }) => gap !== id) ?? [];
    state.escalated = [...others, { gap: id, agent: agentLevel(state, id) + 1 }];
  }
}
