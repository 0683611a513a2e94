import type { MissionEvent } from "@mission-ledger/core/event";
import { apply } from "@mission-ledger/core/reduce/apply";
import { eventData } from "@mission-ledger/core/schema/events";
import { initialState, type MissionState } from "@mission-ledger/core/state";
import { copyOfState } from "@mission-ledger/core/updated";
import { Format } from "./format.ts";

export const missionFormat = new Format<MissionState, MissionEvent>({
  schemas: eventData,
  initial: initialState,
  copy: copyOfState,
  apply,
});
