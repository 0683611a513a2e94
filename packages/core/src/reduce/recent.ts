import { resultFor } from "../gaps.ts";
import { present } from "../gates/gate.ts";
import type { EventData, Result } from "../schema/events.ts";
import { criterionState, type Measured, type MissionState, type Observation, type OpenSprint } from "../state.ts";

// A bounded memory of the last few readings and attempts, so that a brief or a status never reads the history.

const READINGS_KEPT = 12;
const ATTEMPTS_KEPT = 20;

export function observationOf(result: Result): Observation {
  return result.value ?? result.passed;
}

export function recordReading(measured: Measured, result: Result): void {
  keepLast(measured.recent, observationOf(result), READINGS_KEPT);
  measured.flaky ||= result.flaky === true;
}

export function recordAttempt(
  state: MissionState,
  { gap, goal }: OpenSprint,
  closed: EventData<"sprint.closed">,
): void {
  const { sprint, outcome, note, findings, landed, candidate, interrupted, unfinished, question } = closed;
  const before = criterionState(state, gap)?.measured?.recent.at(-1);
  const attempt = present({
    sprint,
    gap,
    outcome,
    note,
    before,
    findings,
    landed,
    candidate,
    interrupted,
    unfinished,
    question,
    checks: landed ? closed.checks : undefined,
    proposal: landed ? closed.proposal : undefined,
    goal,
  });
  keepLast(state.attempts, attempt, ATTEMPTS_KEPT);
}

/** Gives the attempts that no report has followed yet their measured effect. */
export function recordEffects(state: MissionState, results: Result[], regressions: string[]): void {
  for (let index = state.attempts.length - 1; index >= 0; index--) {
    const attempt = state.attempts[index];
    if (!attempt || attempt.broke) return;
    const result = resultFor(results, attempt.gap);
    const broke = regressions.filter((id) => resultFor(state.report?.results, id)?.passed);
    const measured = Object.assign({}, attempt);
    if (result) measured.after = observationOf(result);
    measured.broke = broke;
    state.attempts[index] = measured;
  }
}

function keepLast<Item>(items: Item[], item: Item, most: number): void {
  if (items.push(item) > most) items.shift();
}
