import type { Writer } from "@mission-ledger/core/event";
import { applySessionEvent } from "./apply.ts";
import type { OwnEvent } from "./events.ts";
import { event } from "./gates.ts";
import type { SessionState } from "./state.ts";
import { goalAtStake, judgeStop, type StopFacts, toTell } from "./stop.ts";

export interface TurnEnding {
  events: OwnEvent[];
  continues: boolean;
  /** For the person. Each is told once. */
  notices: string[];
}

/** The stop hook's whole decision. Without `facts` the agent is let stop, and the goal is left as it is. */
export function endTurn(state: SessionState, write: Writer, facts: StopFacts | undefined, now: string): TurnEnding {
  const goal = goalAtStake(state);
  const { events, continues } = goal && facts ? judgeStop(goal, write, facts, now) : { events: [], continues: false };
  const after = structuredClone(state);
  for (const decided of events) applySessionEvent(after, decided);
  const notices = toTell(after);
  if (continues && facts) {
    const { callsOffset, tree, changedFiles } = facts;
    events.push(event(write, "turn.continued", { callsOffset, tree, changedFiles }));
  } else if (notices.length > 0 || after.goal?.isTurnCounted || after.goal?.continuations.length) {
    events.push(event(write, "turn.ended", {}));
  }
  return { events, continues, notices };
}
