import { apply } from "@mission-ledger/core/apply";
import type { MissionEvent } from "@mission-ledger/core/event";
import { eventData } from "@mission-ledger/core/schema/events";
import { initialState, type MissionState } from "@mission-ledger/core/state";
import { Engine } from "./engine.ts";

export function missionEngine(): Engine<MissionState, MissionEvent> {
  return new Engine({ schemas: eventData, initial: initialState, apply });
}
