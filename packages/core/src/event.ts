import type { Actor, Envelope } from "./schema/envelope.ts";
import type { EventData, EventType } from "./schema/events.ts";

export const FORMAT_VERSION = 3;

/** Release 0.2 wrote only these with `v: 2`. */
const FORMAT_2_TYPES = [
  "baseline.set",
  "mission.approved",
  "hint.given",
  "hints.cleared",
  "gap.skipped",
  "sprint.waiting",
];

/** Whether this release knows what an event's `data` means. An ignorable one of a later format may hold anything. */
export function isKnownFormat({ v, type, ignorable }: Pick<Envelope, "v" | "type" | "ignorable">): boolean {
  return v === 1 || (ignorable !== true && (v === FORMAT_VERSION || (v === 2 && FORMAT_2_TYPES.includes(type))));
}

/** The roles that steps are handed to and that events are written by. */
export type Role = "state-assessor" | "evaluator" | "mission-planner" | "supervisor" | "human";

/** An event before a ledger has chained it to its parents. */
export type Unchained<Type extends string = string, Data = unknown> = Omit<
  Envelope,
  "hash" | "prev" | "type" | "data"
> & {
  type: Type;
  data: Data;
};

/** The event of one gate-owned type. */
export type EventOf<Type extends EventType> = Type extends unknown ? Unchained<Type, EventData<Type>> : never;

export type UsersOwnType = `x.${string}`;

/** A decision, or one of the user's own `x.` events. */
export type MissionEvent = EventOf<EventType> | Unchained<UsersOwnType>;

/** An event with its hash and its parents' hashes, as a ledger holds it. */
export type Chained<Event extends Unchained> = Event & Pick<Envelope, "hash" | "prev">;

/** A mission's event as its ledger holds it. */
export type LedgerEvent = Chained<MissionEvent>;

export interface Position {
  seq: number;
  id: string;
  hash?: string;
}

export function isUsersOwn(type: string): type is UsersOwnType {
  return type.startsWith("x.");
}

export function isOfType<Event extends MissionEvent, Type extends EventType>(
  event: Event | undefined,
  ...types: Type[]
): event is Event & EventOf<Type> {
  return event !== undefined && isKnownFormat(event) && (types as string[]).includes(event.type);
}

/** Events fold by `seq`, then `id`. The hash settles a tie, so that line order never does. */
export function foldOrder(one: Position, other: Position): number {
  return one.seq - other.seq || compare(one.id, other.id) || compare(one.hash ?? "", other.hash ?? "");
}

function compare(one: string, other: string): number {
  return Number(one > other) - Number(one < other);
}

/** What a decision needs from outside to name and date its events. */
export interface Moment {
  /** The time, in ISO form. */
  now: string;
  /** Gives a new ULID at each call. */
  newId: () => string;
}

export type Writer = <Type extends string, Data>(actor: Actor, type: Type, data: Data) => Unchained<Type, Data>;

/** Makes the events of one decision, numbered on from `lastSeq`. */
export function eventWriter(lastSeq: number, { now, newId }: Moment): Writer {
  let seq = lastSeq;
  return (actor, type, data) => ({ v: FORMAT_VERSION, id: newId(), seq: ++seq, ts: now, actor, type, data });
}
