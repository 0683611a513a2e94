import { isKnownFormat, isOfType, type LedgerEvent } from "@mission-ledger/core/event";
import { type Problem, problem } from "@mission-ledger/core/problem";
import { idsMatching } from "@mission-ledger/core/references";
import type { History, SprintRecord } from "./history.ts";

export function sprintOf({ sprints }: History, event: LedgerEvent): SprintRecord | undefined {
  const isClosing = isOfType(event, "sprint.closed");
  return sprints.get(isClosing ? event.data.sprint : event.id);
}

/** The events that one names, by id. */
export function namedBy(event: LedgerEvent): string[] {
  if (!isKnownFormat(event) || event.type.startsWith("x.")) return [];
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

/** The one id that a reference means, if any. */
export function resolveId(reference: string, ids: Iterable<string>): string | Problem | undefined {
  const [id, another] = idsMatching(reference, ids);
  return another ? problem("ambiguous-id", `${reference} ends both ${id} and ${another}. Give more of it.`) : id;
}
