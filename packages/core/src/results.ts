import { firstNames, MAX_NOTE_LENGTH } from "./limits.ts";
import { kindOf } from "./method.ts";
import { numberPasses } from "./noise.ts";
import type { Occasion } from "./occasion.ts";
import { REJECTED, reviewOf, reviewPasses } from "./review.ts";
import { sampleOf } from "./sample.ts";
import type { Reading } from "./schema/commands.ts";
import type { Result } from "./schema/events.ts";
import type { Criterion } from "./schema/mission.ts";
import { meetsTarget, readTarget } from "./schema/target.ts";
import { criterionState, type Judgment, type MissionState } from "./state.ts";
import { verdictFrom } from "./votes.ts";
import { cut } from "./words.ts";

const MAX_CAUSE_LENGTH = 300;

/** A value and a target outrank whatever the reading says of itself. */
export function passes(
  criterion: Criterion,
  { value, passed }: Pick<Reading, "value" | "passed">,
): boolean | undefined {
  const target = readTarget(criterion.target);
  return target && value !== undefined ? meetsTarget(value, target) : passed;
}

/** A criterion's line in a report, or undefined if the reading doesn't settle it. */
export function resultOf(
  state: MissionState,
  criterion: Criterion,
  reading: Reading | undefined,
  occasion: Occasion = {},
): Result | undefined {
  const kind = kindOf(criterion);
  if (kind === "review") return reviewResult(state, criterion.id);
  const isJudged = kind === "judge";
  if (isJudged && (!reading || reading.standing)) return standingResult(criterion.id, judgmentOf(state, criterion.id));
  const passed = reading && settles(state, criterion, reading, occasion);
  if (!reading || passed === undefined) return undefined;
  const { cause, flaky, lost, values, atStart, ms, runs, failures, votes } = reading;
  const unsure = isJudged && passed && reading.unsure;
  const value = values ? sampleOf(values).mean : reading.value;
  return {
    criterion: criterion.id,
    passed,
    // Adding zero turns -0, which JSON can't hold, into 0.
    ...(value !== undefined && { value: value + 0 }),
    // A judge's no goes into the next brief, and its doubt to a person, so more of it is kept.
    ...(cause !== undefined && {
      cause: cut(cause, isJudged && (!passed || unsure) ? MAX_NOTE_LENGTH : MAX_CAUSE_LENGTH),
    }),
    ...(flaky && { flaky }),
    ...(lost?.length && { lost: firstNames(lost) }),
    ...(values && { values: values.map((one) => one + 0) }),
    ...(atStart && { atStart: atStart.map((one) => one + 0) }),
    ...(ms !== undefined && { ms }),
    ...(runs && { runs }),
    ...(failures && { failures }),
    ...(votes && { votes }),
    ...(unsure && { unsure }),
  };
}

/** Whether a reading passes. One that holds several values or votes is judged by those, and any other taken as it is. */
export function settles(
  state: MissionState,
  criterion: Criterion,
  reading: Reading,
  occasion: Occasion,
): boolean | undefined {
  if (reading.votes && kindOf(criterion) === "judge")
    return verdictFrom(state, criterion, reading.votes, occasion) ?? false;
  const target = (reading.values ?? reading.value) === undefined ? undefined : readTarget(criterion.target);
  return target ? numberPasses(state, criterion.id, target, reading, occasion) : reading.passed;
}

/** The results of those of the mission's criteria that some readings settle. */
export function resultsOf(state: MissionState, readings: readonly Reading[]): Result[] {
  const byCriterion = new Map(readings.map((reading) => [reading.criterion, reading]));
  return (state.baseline?.criteria ?? [])
    .filter(({ id }) => byCriterion.has(id))
    .flatMap((criterion) => resultOf(state, criterion, byCriterion.get(criterion.id)) ?? []);
}

export function judgmentOf(state: MissionState, criterionId: string): Judgment | undefined {
  return criterionState(state, criterionId)?.judgment;
}

/** A judged criterion starts as failing, and its verdict stands until the judge is asked again. */
export function standingResult(criterion: string, judgment: Judgment | undefined): Result {
  const { passed = false, reason } = judgment ?? { reason: "no judge has been asked yet" };
  return { criterion, passed, ...(reason !== undefined && { cause: cut(reason, MAX_CAUSE_LENGTH) }), standing: true };
}

/** The ledger decides a review, whatever was supplied for it. */
function reviewResult(state: MissionState, criterion: string): Result {
  if (reviewPasses(state, criterion)) return { criterion, passed: true };
  return {
    criterion,
    passed: false,
    cause: reviewOf(state, criterion) ? REJECTED : "no sprint has done it yet",
  };
}
