import type { EventOf } from "../event.ts";
import { supersede } from "../past.ts";
import type { MissionState } from "../state.ts";
import { resetBreaker } from "./goal.ts";

export function baselineSet(state: MissionState, { id, ts, data }: EventOf<"baseline.set">): void {
  const question = (criteria: typeof data.criteria, criterion: string): string | undefined =>
    criteria.find((one) => one.id === criterion)?.review;
  const before = state.baseline?.criteria ?? [];
  state.reviews = state.reviews.filter(
    ({ criterion }) => question(data.criteria, criterion) === question(before, criterion),
  );
  state.baseline = { ...data, id, ts };
  state.passed = [];
  state.trends = [];
  state.retirements = [];
  state.retiredInARow = [];
  supersede(state.goal);
}

export function missionApproved(state: MissionState, { id, ts, data }: EventOf<"mission.approved">): void {
  state.approval = { ...data, id, ts };
  state.spent = { sprints: 0, usd: 0, tokens: 0 };
  state.aborts = 0;
  state.throttles = 0;
  state.retryAt = null;
  freeGoals(state, data.frees);
}

export function blockLifted(state: MissionState, { data }: EventOf<"block.lifted">): void {
  if (data.grant === "SPRINTS") state.aborts = 0;
  else freeGoals(state, data.frees);
}

function freeGoals(state: MissionState, frees: string[]): void {
  state.retirements = state.retirements.filter(({ goal }) => !frees.includes(goal));
  resetBreaker(state);
}
