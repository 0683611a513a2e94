import { apply } from "@mission-ledger/core/apply";
import type { MissionEvent } from "@mission-ledger/core/event";
import { eventData } from "@mission-ledger/core/schema/events";
import { initialState, type MissionState } from "@mission-ledger/core/state";
import { copyJson } from "./copy-json.ts";
import { Engine } from "./engine.ts";

export function missionEngine(): Engine<MissionState, MissionEvent> {
  return new Engine({ schemas: eventData, initial: initialState, apply, copy });
}

/** Shares what the reducer only ever replaces whole, such as a baseline with thousands of pins, or has finished with. */
function copy(state: MissionState): MissionState {
  const { approval, baseline, report, eval: made, attempts } = state;
  const rest = copyJson({ ...state, approval: null, baseline: null, report: null, eval: null, attempts: [] });
  const ownAttempts = attempts.map((attempt) => (attempt.broke ? attempt : { ...attempt }));
  return { ...rest, approval, baseline, report, eval: made, attempts: ownAttempts };
}
