import { MAX_NOTE_LENGTH } from "../limits.ts";
import type { CommandOf } from "../schema/commands.ts";
import type { MissionState } from "../state.ts";
import { cut } from "../words.ts";
import { accept, type Decision, type GateContext, person, personOr, present, SUPERVISOR } from "./gate.ts";

export function stop(state: MissionState, { by, reason }: CommandOf<"stop">, { write }: GateContext): Decision {
  if (state.stops.length > 0) return accept();
  return accept(
    write(personOr(SUPERVISOR, by), "mission.stopped", present({ reason: reason && cut(reason, MAX_NOTE_LENGTH) })),
  );
}

export function resume(state: MissionState, { by, reason }: CommandOf<"resume">, { write }: GateContext): Decision {
  if (state.stops.length === 0) return accept();
  return accept(write(person(by), "mission.resumed", present({ frees: state.stops.map(({ id }) => id), reason })));
}
