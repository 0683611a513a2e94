import { policyOf } from "./approval.ts";
import { type Goal, type GoalGap, goalInFlight, type Intent, type MissionState } from "./state.ts";
import { isWaiting } from "./steering.ts";

// Which of a goal's gaps gets the next sprint. A gap that is waiting, or has a sprint open, is passed over. Of the
// rest, unfinished work goes on first. Then each failing gap gets one try before any gets a second, so none starves
// the others. Then they are tried again, up to `attemptsPerGap` times since their last progress. Last, a gap that
// passes before its turn gets a skip. When nothing is left, the goal is closed or retired.

/** The next thing to do for a goal. With no `intent` waiting, one is created. */
export interface Work {
  kind: "sprint" | "skip";
  gap: string;
  intent?: string;
}

export function waitingIntents(state: MissionState, gap: GoalGap): Intent[] {
  return gap.intents.filter(({ id }) => !state.sprints.some(({ intent }) => intent === id));
}

export function lacksIntent(gap: GoalGap): boolean {
  return gap.tries === 0 && gap.intents.length === 0;
}

/** How many more tries a gap gets in its goal if it makes no progress, counting one that is under way. */
export function triesLeft(state: MissionState, gapId: string): number {
  const attempts = goalInFlight(state)?.gaps.find(({ id }) => id === gapId)?.attempts ?? 0;
  return Math.max(0, policyOf(state).attemptsPerGap - attempts);
}

export function isTaken(state: MissionState, gapId: string): boolean {
  return state.sprints.some(({ gap }) => gap === gapId);
}

export function nextWork(state: MissionState, goal: Goal): Work | undefined {
  const isOwedTry = (gap: GoalGap): boolean => gap.tries === 0 || waitingIntents(state, gap).length > 0;
  const gaps = goal.gaps.filter(({ id }) => !isWaiting(state, id) && !isTaken(state, id));
  const { attemptsPerGap } = policyOf(state);
  const gap =
    gaps.find((one) => one.failing && one.goesOn) ??
    gaps.find((one) => one.failing && isOwedTry(one)) ??
    gaps.find((one) => one.failing && one.attempts < attemptsPerGap) ??
    gaps.find(isOwedTry);
  if (!gap) return undefined;
  const [intent] = waitingIntents(state, gap);
  return { kind: gap.failing ? "sprint" : "skip", gap: gap.id, ...(intent && { intent: intent.id }) };
}
