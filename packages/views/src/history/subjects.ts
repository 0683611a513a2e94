import { isKnownFormat, isOfType, isUsersOwn, type LedgerEvent } from "@mission-ledger/core/event";
import type { History, SprintRecord } from "./history.ts";

export function sprintOf({ sprints }: History, event: LedgerEvent): SprintRecord | undefined {
  const isClosing = isOfType(event, "sprint.closed");
  return sprints.get(isClosing ? event.data.sprint : event.id);
}

/** The events that one names, by id. */
export function namedBy(event: LedgerEvent): string[] {
  if (!isKnownFormat(event) || isUsersOwn(event.type)) return [];
  const { state, eval: made, goal, intent, sprint, frees = [] } = (event.data ?? {}) as Record<string, unknown>;
  return [state, made, goal, intent, sprint, frees].flat().filter((id) => typeof id === "string");
}

/** The ids of the events that tell one goal's story, with the reports and evals that it was judged by. */
export function eventsOfGoal(history: History, goal: string): Set<string> {
  const own = new Set([goal]);
  for (const event of history.events) {
    if (!namedBy(event).includes(goal) && sprintOf(history, event)?.intent?.data.goal !== goal) continue;
    own.add(event.id);
    if (isOfType(event, "eval.made")) own.add(event.data.state);
  }
  return own;
}
