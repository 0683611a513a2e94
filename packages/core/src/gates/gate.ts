import type { MissionEvent, Role, Writer } from "../event.ts";
import type { Past } from "../past.ts";
import type { Refusal } from "../problem.ts";
import type { Actor } from "../schema/envelope.ts";

/** A gate's answer: the events to append, which may be none, or why not. */
export type Decision<Event = MissionEvent> = { ok: true; events: Event[] } | Refusal;

export interface GateContext {
  now: string;
  write: Writer;
  past: Past | undefined;
  agent: boolean;
}

export const ASSESSOR: { role: Role } = { role: "state-assessor" };
export const EVALUATOR: { role: Role } = { role: "evaluator" };
export const PLANNER: { role: Role } = { role: "mission-planner" };
export const SUPERVISOR: { role: Role } = { role: "supervisor" };

export function person(name: string): Actor {
  return { role: "human", name };
}

export function personOr(role: Actor, name: string | undefined): Actor {
  return name === undefined ? role : person(name);
}

export function accept(...events: MissionEvent[]): Decision {
  return { ok: true, events };
}

/** Drops the keys that are undefined, so that an event equals what is read back from its line. */
export function present<Data extends object>(data: Data): Data {
  const kept = {} as Data;
  for (const key in data) if (data[key] !== undefined) kept[key] = data[key];
  return kept;
}
