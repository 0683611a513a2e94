import type { EventOf, MissionEvent } from "@mission-ledger/core/event";
import { decide } from "@mission-ledger/core/gates/decide";
import { present } from "@mission-ledger/core/gates/gate";
import type { Past } from "@mission-ledger/core/past";
import { type Problem, problem } from "@mission-ledger/core/problem";
import type { Command } from "@mission-ledger/core/schema/commands";
import { type EventType, eventData } from "@mission-ledger/core/schema/events";
import type { MissionState } from "@mission-ledger/core/state";
import { shortened } from "@mission-ledger/core/words";
import stringify from "fast-json-stable-stringify";
import { commandsBehind } from "./commands-behind.ts";

// Replays one event: works out the command that would have written it, puts that to the real gate on the state that the
// writer had seen, and compares the gate's event with the stored one, field by field.

export type GateEvent = EventOf<EventType>;

/** Why the gate would not have written this event on this state. Empty if it would have. */
export function gateProblems(state: MissionState, event: GateEvent, past: Past): Problem[] {
  if (event.type === "sprint.closed" && event.data.outcome === "skipped") return skipProblems(state, event, past);
  let first: Problem[] | undefined;
  for (const command of commandsBehind(event)) {
    const problems = replay(state, command, event, past);
    if (problems.length === 0) return [];
    first ??= problems;
  }
  return first ?? [];
}

/** One command may write several events. Those before this one are in the state, so this must be the next it writes. */
function replay(state: MissionState, command: Command, event: GateEvent, past: Past): Problem[] {
  const decision = decide(state, command, { now: event.ts, newId: () => event.id, past });
  return decision.ok ? differences(state, decision.events[0], event) : decision.problems;
}

/** No command closes an open sprint as skipped, so this asks for the whole skip again, as it was before it opened. */
function skipProblems(state: MissionState, event: EventOf<"sprint.closed">, past: Past): Problem[] {
  const open = state.sprints.find(({ id }) => id === event.data.sprint);
  if (!open || open.expires !== open.ts)
    return [problem("not-a-skip", "Only a sprint that was opened as a skip, and is still open, closes as skipped.")];
  const before = { ...state, sprints: state.sprints.filter((sprint) => sprint !== open) };
  const command: Command = { type: "skipSprint", intent: open.intent };
  const decision = decide(before, command, { now: event.ts, newId: () => open.id, past });
  return decision.ok ? differences(state, decision.events.at(-1), event) : decision.problems;
}

function differences(state: MissionState, expected: MissionEvent | undefined, event: GateEvent): Problem[] {
  if (!expected) return [problem("already-so", "That was already so, and the gate would have written nothing.")];
  if (expected.type !== event.type)
    return [problem("gate-differs", `The gate would have written ${expected.type} first.`)];
  const problems: Problem[] = [];
  if (expected.actor.role !== event.actor.role) {
    const roles = `${expected.actor.role}, not ${shortened(event.actor.role, 40)}`;
    problems.push(problem("wrong-actor", `The gate writes it as ${roles}.`));
  }
  const unchecked = uncheckedFields(state, event);
  const [written, found] = [expected.data, event.data] as Record<string, unknown>[];
  for (const [field, schema] of Object.entries(eventData[event.type].shape)) {
    if (unchecked.includes(field) || written?.[field] === found?.[field]) continue;
    // Parsing leaves out unknown fields, which any line may carry.
    const [should, is] = [written, found].map((data) => stringify(present({ value: schema.parse(data?.[field]) })));
    if (should !== is) problems.push(problem("gate-differs", mismatch(field, written?.[field], found?.[field])));
  }
  return problems;
}

/** Fields that the event alone can't reproduce, and that no rule reads. */
function uncheckedFields(state: MissionState, event: GateEvent): string[] {
  switch (event.type) {
    case "mission.approved":
      // The digest is of the file as it was written. A baseline set by the same command has emptied the holds.
      return state.approval?.baseline !== event.data.baseline && state.retirements.length === 0
        ? ["digest", "frees"]
        : ["digest"];
    case "intent.created":
      return ["target", "reason"];
    default:
      return [];
  }
}

function mismatch(field: string, should: unknown, is: unknown): string {
  if (Array.isArray(should) && Array.isArray(is) && should.length === is.length) {
    const index = should.findIndex((item, at) => stringify(item) !== stringify(is[at]));
    return mismatch(`${field}[${index}]`, should[index], is[index]);
  }
  const show = (value: unknown): string => (value === undefined ? "absent" : shortened(stringify(value), 160));
  return `Its ${field} is ${show(is)}, and the gate would have made it ${show(should)}.`;
}
