import type { LedgerEvent } from "@mission-ledger/core/event";
import { unknownProblem } from "@mission-ledger/core/goal";
import { RefusalError } from "@mission-ledger/core/problem";
import { resolveId } from "@mission-ledger/core/references";
import { eventData } from "@mission-ledger/core/schema/events";
import type { History } from "@mission-ledger/views/history/history";
import { isSince } from "@mission-ledger/views/history/moment";
import { eventsOfGoal } from "@mission-ledger/views/history/subjects";
import { closest } from "fastest-levenshtein";
import { type Call, UsageError } from "./call.ts";
import { pointOf } from "./point.ts";

/** Which events `--since`, `--type` and `--goal` ask for. */
export function filterOf(call: Call): (history: History) => (event: LedgerEvent) => boolean {
  const since = pointOf(call, "since");
  const types = call.all("type").flatMap((list) => list.split(",").map(knownType));
  const goal = call.text("goal")?.trim();
  return (history) => {
    const ofGoal = goal === undefined ? undefined : eventsOfGoal(history, goalId(history, goal));
    return (event) =>
      (since === undefined || isSince(since, event)) &&
      (types.length === 0 || types.some((type) => isOfType(event.type, type))) &&
      (ofGoal?.has(event.id) ?? true);
  };
}

/** `goal` stands for every `goal.` type. */
function isOfType(type: string, wanted: string): boolean {
  return `${type.toLowerCase()}.`.startsWith(`${wanted}.`);
}

function knownType(typed: string): string {
  const wanted = typed
    .trim()
    .toLowerCase()
    .replace(/\.\*?$/, "");
  const known = Object.keys(eventData);
  if (isOfType(wanted, "x") || known.some((type) => isOfType(type, wanted))) return wanted;
  throw new UsageError(`"${typed}" is not a type of event. Did you mean ${closest(wanted, known)}?`);
}

function goalId({ goals }: History, reference: string): string {
  const id = resolveId(reference, goals.keys()) ?? unknownProblem("goal", reference);
  if (typeof id !== "string") throw new RefusalError(id);
  return id;
}
