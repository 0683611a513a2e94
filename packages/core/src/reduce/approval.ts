import type { EventOf } from "../event.ts";
import { supersede } from "../past.ts";
import { isSame } from "../same.ts";
import type { EventData } from "../schema/events.ts";
import type { MissionState } from "../state.ts";
import { forgetAborts } from "./aborts.ts";
import { freeGoals, resetBreaker } from "./goal.ts";
import { freeGap } from "./steering.ts";
import { resetsBudget } from "./totals.ts";

/** What would change a version 1 mission's steps, if it were left from a time when the mission had version 2. */
const VERSION_2_KEYS = [
  "hints",
  "skipped",
  "questions",
  "sinceNews",
  "bests",
  "escalated",
  "health",
  "outage",
] as const;

export function baselineSet(state: MissionState, { id, ts, v, data }: EventOf<"baseline.set">): void {
  const question = (criteria: typeof data.criteria, criterion: string): string | undefined =>
    criteria.find((one) => one.id === criterion)?.review;
  const before = state.baseline?.criteria ?? [];
  state.reviews = state.reviews.filter(
    ({ criterion }) => question(data.criteria, criterion) === question(before, criterion),
  );
  const old = new Map(before.map((criterion) => [criterion.id, criterion]));
  const unchanged = new Set(
    v === 2 ? data.criteria.filter((one) => isSame(one, old.get(one.id))).map((one) => one.id) : [],
  );
  keepMeasured(state, isRepinned(state, data) ? new Set() : unchanged);
  keepSteering(state, unchanged);
  if (v === 2) state.attempts = state.attempts.filter(({ gap }) => gap === null || unchanged.has(gap));
  state.baseline = { ...data, id, ts };
  state.retirements = [];
  state.retiredInARow = [];
  supersede(state.goal);
}

/** `baseline new` accepts other tests, so what the old ones measured says nothing. */
function isRepinned({ baseline }: MissionState, { criteria, protect, pins }: EventData<"baseline.set">): boolean {
  if (!baseline || (isSame(baseline.criteria, criteria) && isSame(baseline.protect, protect))) return true;
  return Object.entries(baseline.pins).some(([path, pin]) => (pins[path] ?? pin) !== pin);
}

function keepMeasured(state: MissionState, kept: Set<string>): void {
  state.passed = state.passed.filter((id) => kept.has(id));
  state.trends = state.trends.filter(({ criterion }) => kept.has(criterion));
  state.bests &&= state.bests.filter(({ criterion }) => kept.has(criterion));
}

function keepSteering(state: MissionState, kept: Set<string>): void {
  state.hints &&= state.hints.filter(({ gap }) => gap === undefined || kept.has(gap));
  state.skipped &&= state.skipped.filter((id) => kept.has(id));
  state.questions &&= state.questions.filter(({ gap }) => kept.has(gap));
  state.escalated &&= state.escalated.filter(({ gap }) => kept.has(gap));
  state.judgments &&= state.judgments.filter(({ criterion }) => kept.has(criterion));
  state.unjudged &&= state.unjudged.filter((id) => kept.has(id));
}

export function missionApproved(state: MissionState, event: EventOf<"mission.approved">): void {
  const { id, ts, data } = event;
  state.approval = { ...data, id, ts };
  if (resetsBudget(event)) state.spent = { sprints: 0, usd: 0, tokens: 0 };
  if (data.mission.version === 2) state.hasWorked ||= state.attempts.some(({ outcome }) => outcome !== "aborted");
  else for (const key of VERSION_2_KEYS) delete state[key];
  forgetAborts(state);
  startAfresh(state, data.frees);
}

export function blockLifted(state: MissionState, { data }: EventOf<"block.lifted">): void {
  if (data.grant === "GOALS") {
    startAfresh(state, data.frees);
    for (const gap of data.gaps ?? []) freeGap(state, gap);
  } else if (state.health) forgetAborts(state);
  else state.aborts = 0;
}

function startAfresh(state: MissionState, frees: string[]): void {
  freeGoals(state, frees);
  resetBreaker(state);
  state.sinceNews &&= 0;
}
