import { type EventOf, FORMAT_VERSION, isKnownFormat, type MissionEvent } from "./event.ts";
import type { Finding } from "./schema/finding.ts";
import type { ApprovedMission, Policy } from "./schema/mission.ts";
import type { MissionState } from "./state.ts";

// The only code that knows what earlier releases wrote. It says an old event again in today's format, so that today's
// reducers give the holds, spending and values that it gave then. The stored line never changes.
//
// Release 0.1 had one set of rules, called the first rules here, and wrote `v: 1`. Release 0.2 kept them for a mission
// with no `version`. For one with `version: 2` it had today's, and wrote `v: 2` on baselines, approvals and steering,
// and `v: 1` on the rest. So a sprint's close doesn't say which rules it was under: the approval before it does.

type OldMission = ApprovedMission & { version?: number; policy: Policy & { breaker?: boolean } };
/** Left on an approval for this file alone to find. */
type Marked = { firstRules?: boolean };

/** Release 0.1 had no findings. It told of these in sentences of its own, at the start of the note. */
const FINDINGS_IN_NOTES: [RegExp, (names: string[]) => Finding][] = [
  [/^It changed protected files, which were put back: (.*)\. Its versions/, (files) => ({ kind: "tampered", files })],
  [/^Rolled back: it caused a regression in (.*?)\.(?:\s|$)/m, (criteria) => ({ kind: "regressed", criteria })],
  [/^Rolled back: it made (\S+) worse/m, (criteria) => ({ kind: "worse", criteria })],
];

/** `state` is what came before the event. One that needs no change is returned as it is. */
export function upcast(state: MissionState, event: MissionEvent): MissionEvent {
  if (event.v >= FORMAT_VERSION || !isKnownFormat(event)) return event;
  switch (event.type) {
    case "baseline.set":
      return event.v === 1 ? withData(event, { forgetsResults: true }) : event;
    case "mission.approved":
      return approval(event);
    case "sprint.closed":
      return close(event, (state.approval as Marked | null)?.firstRules === true);
    default:
      return event;
  }
}

function approval(event: EventOf<"mission.approved">): MissionEvent {
  const { version, ...mission } = event.data.mission as OldMission;
  const { breaker, maxRetired, ...rest } = mission.policy;
  // Release 0.2 stored a `maxRetired` that the mission had not asked for, and turned it off.
  const policy = breaker === false ? rest : { ...rest, maxRetired };
  if (version === 2) return withData(event, { mission: { ...mission, policy } });
  const mark: Marked = { firstRules: true };
  return withData(event, { mission: { ...mission, policy: { ...policy, rounds: 1 } }, resetBudget: true, ...mark });
}

function close(event: EventOf<"sprint.closed">, isUnderFirstRules: boolean): MissionEvent {
  const { outcome, note = "", findings } = event.data;
  if (outcome === "aborted") return isUnderFirstRules ? withData(event, { usesBudget: true }) : event;
  const told = outcome === "failed" && !findings ? findingsIn(note) : [];
  return told.length > 0 ? withData(event, { findings: told }) : event;
}

function findingsIn(note: string): Finding[] {
  return FINDINGS_IN_NOTES.flatMap(([sentence, finding]) => {
    const names = sentence.exec(note)?.[1];
    return names === undefined ? [] : [finding(names.split(", "))];
  });
}

function withData<Event extends MissionEvent & { data: object }>(event: Event, changes: Partial<Event["data"]>): Event {
  return { ...event, v: FORMAT_VERSION, data: { ...event.data, ...changes } };
}

/** The release whose gates wrote a stored event, unless that is this one. */
export function earlierRelease({ v }: Pick<MissionEvent, "v">): string | undefined {
  // Release 0.2 has the first rules too.
  return v < FORMAT_VERSION ? "0.2.0" : undefined;
}
