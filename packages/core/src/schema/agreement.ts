import type * as z from "zod/mini";
import type { CommandOf, CommandType, commandFields } from "./commands.ts";
import type { Envelope, envelope } from "./envelope.ts";
import type { EventData, EventType, eventData } from "./events.ts";
import type { WrittenMission, writtenMission } from "./written-mission.ts";

// The public types are written out, so that no program depends on zod's. This fails to compile if one of them and its
// schema differ in any field.

/** Without it, a missing optional field would go unnoticed. */
type Filled<Value> = Value extends object ? { [Key in keyof Value]-?: Filled<Value[Key]> } : Value;
type Both<Value> = [Value, Filled<Value>];
type Same<One extends Other, Other extends Again, Again = One> = [One, Other];

type Events = { [Type in EventType]: EventData<Type> };
type ParsedEvents = { [Type in keyof typeof eventData]: z.infer<(typeof eventData)[Type]> };
type Commands = { [Type in CommandType]: Omit<CommandOf<Type>, "type"> };
type ParsedCommands = { [Type in keyof typeof commandFields]: z.infer<z.ZodMiniObject<(typeof commandFields)[Type]>> };

export type Agreement = [
  Same<Both<Envelope>, Both<z.infer<typeof envelope>>>,
  Same<Both<Events>, Both<ParsedEvents>>,
  Same<Both<Commands>, Both<ParsedCommands>>,
  Same<Both<WrittenMission>, Both<z.infer<typeof writtenMission>>>,
];
