import { policyOf } from "./approval.ts";
import type { Goal, GoalGap, Intent, MissionState } from "./state.ts";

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

/** Every failing gap gets one try before any gets a second, so a hard one can't starve the rest. */
export function nextWork(state: MissionState, goal: Goal): Work | undefined {
  const isOwedTry = (gap: GoalGap): boolean => gap.tries === 0 || waitingIntents(state, gap).length > 0;
  const gap =
    goal.gaps.find((one) => one.failing && isOwedTry(one)) ??
    goal.gaps.find((one) => one.failing && one.attempts < policyOf(state).attemptsPerGap) ??
    goal.gaps.find(isOwedTry);
  if (!gap) return undefined;
  const [intent] = waitingIntents(state, gap);
  return { kind: gap.failing ? "sprint" : "skip", gap: gap.id, ...(intent && { intent: intent.id }) };
}
