import { reviewOf } from "./review.ts";
import type { Fault } from "./schema/explain.ts";
import type { Criterion } from "./schema/mission.ts";
import { criterionState, type MissionState } from "./state.ts";
import { listed } from "./words.ts";

// `after` holds a gap until the criteria that it names pass or are skipped. A gap that is held so gets no sprint, so it
// uses no try and no patience, and no round frees it.

/** The criteria that a gap still waits for. */
export function waitsFor(state: MissionState, gapId: string): string[] {
  const criteria = state.baseline?.criteria ?? [];
  const { after } = criteria.find(({ id }) => id === gapId) ?? {};
  if (after === undefined) return [];
  const passing = new Set(state.report?.results.flatMap(({ criterion, passed }) => (passed ? criterion : [])));
  // What comes last is about the whole mission, and with a skipped gap there is none.
  if (after === "all") return criteria.flatMap(({ id, after }) => (after === "all" || passing.has(id) ? [] : id));
  const isDone = ({ id, manual }: Criterion): boolean =>
    manual ? reviewOf(state, id)?.state === "accepted" : passing.has(id);
  return criteria
    .filter((one) => after.includes(one.id) && !isDone(one) && !criterionState(state, one.id)?.skipped)
    .map(({ id }) => id);
}

/** For the message of a block on some gaps: a sentence on the others, if any wait for those. */
export function whatWaits(state: MissionState, gaps: string[]): string {
  const waiting = gaps.filter((id) => waitsFor(state, id).length > 0);
  const first = new Set(waiting.flatMap((id) => waitsFor(state, id)).filter((id) => !waiting.includes(id)));
  return first.size === 0
    ? ""
    : ` ${listed(waiting)} ${waiting.length === 1 ? "waits" : "wait"} for ${listed([...first])}.`;
}

/** An id that is no criterion's, or criteria that wait for each other. */
export function orderFaults(criteria: Criterion[]): Fault[] {
  const ids = criteria.map(({ id }) => id);
  const fault = (id: string, message: string): Fault => ({ path: ["criteria", ids.indexOf(id), "after"], message });
  const notLast = criteria.filter(({ after }) => after !== "all").map(({ id }) => id);
  const earlier = new Map(criteria.map(({ id, after = [] }) => [id, after === "all" ? notLast : after]));
  const unknown = [...earlier].flatMap(([id, named]) =>
    named.filter((one) => !earlier.has(one)).map((one) => fault(id, `names ${one}, which is none of ${listed(ids)}`)),
  );
  if (unknown.length > 0) return unknown;

  const sound = new Set<string>();
  const cycleFrom = (id: string, path: string[]): string[] | undefined => {
    if (sound.has(id)) return undefined;
    if (path.includes(id)) return [...path.slice(path.indexOf(id)), id];
    for (const next of earlier.get(id) ?? []) {
      const cycle = cycleFrom(next, [...path, id]);
      if (cycle) return cycle;
    }
    sound.add(id);
    return undefined;
  };
  for (const id of ids) {
    const cycle = cycleFrom(id, []);
    if (cycle) return [fault(cycle[0] ?? id, `makes a cycle, so none of these could start: ${cycle.join(" after ")}`)];
  }
  return [];
}
