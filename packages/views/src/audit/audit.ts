import { isKnownFormat, type LedgerEvent } from "@mission-ledger/core/event";
import { emptyPast, remember } from "@mission-ledger/core/past";
import { type Problem, problem } from "@mission-ledger/core/problem";
import { eventData } from "@mission-ledger/core/schema/events";
import { earlierRelease } from "@mission-ledger/core/upcast";
import { counted } from "@mission-ledger/core/words";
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
  /** The gate-owned ones of this release's format. */
  replayed: number;
  /** The gate-owned ones that an earlier release wrote, under rules that this one doesn't keep. */
  notReplayed: number;
  /** The release that can replay those, if there are any. */
  replayWith?: string;
  /** What a gate would not have written. */
  refused: (Cited & { problems: Problem[] })[];
  /** Reports whose results were handed in, not measured. */
  supplied: Cited[];
  /** Reports of a mission that protects files, made without comparing those with their pins. */
  pinsUnchecked: Cited[];
  /** How many sprints and reports ran with the sandbox off. */
  sandboxOff: { sprints: number; reports: number };
  /** What was done in a person's name, which no replay can confirm. */
  human: Cited[];
}

/** A gate takes the id that it is given, and an eval of one report would then pass for an eval of another. */
const DUPLICATE_ID = problem("duplicate-id", "An earlier event has the same id.");
/** Or an old `v` would be the way to get a forged line past the replay. */
const OLD_FORMAT = problem(
  "old-format",
  "It is of an older format than an event that it descends from. An earlier release would have stopped there.",
);

function cite(event: LedgerEvent): Cited {
  const { id, seq, ts, type, actor } = event;
  return { id, seq, ts, type, actor, text: eventText(event) };
}

/** Replays each gate-owned event of an intact ledger, given in fold order, against the state that its writer had seen. */
export function audit(events: readonly LedgerEvent[]): Audit {
  const found: Audit = {
    events: events.length,
    replayed: 0,
    notReplayed: 0,
    refused: [],
    supplied: [],
    pinsUnchecked: [],
    sandboxOff: { sprints: 0, reports: 0 },
    human: [],
  };
  // It spans all branches. The gates read it only to recognise an older goal, eval or sprint.
  const past = emptyPast();
  const ids = new Set<string>();
  /** The hashes of the events of this release, and of all that descend from one. */
  const upgraded = new Set<string>();
  // A second root would be a way round that.
  const beganUpgraded = events.some((event) => event.prev.length === 0 && !earlierRelease(event));
  for (const [event, seen] of withSeenStates(events)) {
    const problems = ids.has(event.id) ? [DUPLICATE_ID] : [];
    ids.add(event.id);
    const release = earlierRelease(event);
    const followsUpgrade = beganUpgraded || event.prev.some((hash) => upgraded.has(hash));
    // An earlier release passes over an ignorable line, so its own may follow one.
    if (followsUpgrade || (!release && !event.ignorable)) upgraded.add(event.hash);
    if (release && followsUpgrade) problems.push(OLD_FORMAT);
    if (isGateOwned(event)) {
      if (release) {
        found.notReplayed += 1;
        found.replayWith = release;
      } else {
        found.replayed += 1;
        problems.push(...gateProblems(seen, event, past).map(({ code, message }) => ({ code, message })));
      }
      if (event.type === "state.assessed" && event.data.supplied) found.supplied.push(cite(event));
      if (event.type === "state.assessed" && event.data.pinsUnchecked) found.pinsUnchecked.push(cite(event));
      if (event.type === "state.assessed" && event.data.sandbox === false) found.sandboxOff.reports += 1;
      if (event.type === "sprint.closed" && event.data.sandbox === false) found.sandboxOff.sprints += 1;
    }
    if (problems.length > 0) found.refused.push({ ...cite(event), problems });
    if (event.actor.role === "human") found.human.push(cite(event));
    remember(past, event);
  }
  return found;
}

export function sandboxOffText({ sandboxOff: { sprints, reports } }: Audit): string | false {
  return sprints + reports > 0 && `sandbox off for ${counted(sprints, "sprint")} and ${counted(reports, "report")}`;
}

function isGateOwned(event: LedgerEvent): event is LedgerEvent & GateEvent {
  return isKnownFormat(event) && Object.hasOwn(eventData, event.type);
}
