import type { VERSION_2_COMMANDS } from "./approval.ts";
import type { Circumstances } from "./decide.ts";
import { decide as decideAny } from "./decide.ts";
import type { Chained, EventOf, Unchained, UsersOwnType, VERSION_2_TYPES } from "./event.ts";
import type { Refusal } from "./problem.ts";
import type { CommandOf, CommandType } from "./schema/commands.ts";
import type { EventType } from "./schema/events.ts";
import type { WrittenMission } from "./schema/written-mission.ts";
import type { MissionState } from "./state.ts";

// Programs switch over the first release's unions, so those keep their members. What only a version 2 mission has is in
// the wider unions named `Any…`, which every function takes.

type Approving = "approve" | "newBaseline";

/** A request to change a mission of any version. */
export type AnyCommand = CommandOf<CommandType>;

/** A request to change the mission. A gate turns it into events or refuses it. See `AnyCommand` for version 2's. */
export type Command =
  | CommandOf<Exclude<CommandType, Approving | (typeof VERSION_2_COMMANDS)[number]>>
  | (CommandOf<"approve"> & { mission: WrittenMission })
  | (CommandOf<"newBaseline"> & { mission: WrittenMission });

/** An event of a mission of any version. Read a version 2 mission's events as this, to see its hints and skips. */
export type AnyEvent = EventOf<EventType> | Unchained<UsersOwnType>;

/** A decision, or one of the user's own `x.` events. See `AnyEvent` for version 2's. */
export type MissionEvent = EventOf<Exclude<EventType, (typeof VERSION_2_TYPES)[number]>> | Unchained<UsersOwnType>;

/** A mission's event as its ledger holds it. */
export type LedgerEvent = Chained<MissionEvent>;

/** A gate's answer: the events to append, which may be none, or why not. */
export type Decision<Event = MissionEvent> = { ok: true; events: Event[] } | Refusal;

/** Accepts a command and makes its events, or refuses it. Pure: it changes nothing and appends nothing. */
export function decide(state: MissionState, command: AnyCommand, circumstances: Circumstances): Decision {
  return decideAny(state, command, circumstances) as Decision;
}
