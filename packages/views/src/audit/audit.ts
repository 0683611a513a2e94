import { isKnownFormat, type LedgerEvent } from "@mission-ledger/core/event";
import { emptyPast, remember } from "@mission-ledger/core/past";
import { eventData } from "@mission-ledger/core/schema/events";
import { eventText } from "../event-text.ts";
import { type GateEvent, gateProblems } from "./replay-gate.ts";
import { withSeenStates } from "./seen-states.ts";

/** An event that an audit names. */
export interface Cited {
  id: string;
  seq: number;
  ts: string;
  type: string;
  actor: LedgerEvent["actor"];
  text: string;
}

export interface Audit {
  events: number;
  /** The gate-owned ones. */
  replayed: number;
  /** What a gate would not have written. */
  refused: (Cited & { problems: { code: string; message: string }[] })[];
  /** Reports whose results were handed in, not measured. */
  supplied: Cited[];
  /** Reports of a mission that protects files, made without comparing those with their pins. */
  pinsUnchecked: Cited[];
  /** What was done in a person's name, which no replay can confirm. */
  human: Cited[];
}

/** A gate takes the id that it is given, and an eval of one report would then pass for an eval of another. */
const DUPLICATE_ID = { code: "duplicate-id", message: "An earlier event has the same id." };

function cite(event: LedgerEvent): Cited {
  const { id, seq, ts, type, actor } = event;
  return { id, seq, ts, type, actor, text: eventText(event) };
}

/** Replays each gate-owned event of an intact ledger, given in fold order, against the state that its writer had seen. */
export function audit(events: readonly LedgerEvent[]): Audit {
  const found: Audit = { events: events.length, replayed: 0, refused: [], supplied: [], pinsUnchecked: [], human: [] };
  // It spans all branches. The gates read it only to recognise an older goal, eval or sprint.
  const past = emptyPast();
  const ids = new Set<string>();
  for (const [event, seen] of withSeenStates(events)) {
    const problems = ids.has(event.id) ? [DUPLICATE_ID] : [];
    ids.add(event.id);
    if (isGateOwned(event)) {
      found.replayed += 1;
      problems.push(...gateProblems(seen, event, past).map(({ code, message }) => ({ code, message })));
      if (event.type === "state.assessed" && event.data.supplied) found.supplied.push(cite(event));
      if (event.type === "state.assessed" && event.data.pinsUnchecked) found.pinsUnchecked.push(cite(event));
    }
    if (problems.length > 0) found.refused.push({ ...cite(event), problems });
    if (event.actor.role === "human") found.human.push(cite(event));
    remember(past, event);
  }
  return found;
}

function isGateOwned(event: LedgerEvent): event is LedgerEvent & GateEvent {
  return isKnownFormat(event) && Object.hasOwn(eventData, event.type);
}
