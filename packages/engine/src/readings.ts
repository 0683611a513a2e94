import type { Occasion } from "@mission-ledger/core/occasion";
import { asOneReading, needsAnotherReading } from "@mission-ledger/core/repeats";
import { judgmentOf, settles, standingResult } from "@mission-ledger/core/results";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { MissionState } from "@mission-ledger/core/state";
import { isFinalReview, verdictFrom, whenAsked } from "@mission-ledger/core/votes";

// Takes the further readings that core's rules ask for, whether commands and judges give them or a program's `measure`.
// Each round reads those criteria that are still undecided, and each criterion's readings become one.

/** One measurement. */
export interface ReadingContext {
  state: MissionState;
  occasion: Occasion;
  signal: AbortSignal;
  now(): string;
}

/** Gives a new reading of each. `round` counts from 0. */
export type Read = (criteria: Criterion[], round: number) => Promise<Reading[]>;

/** For checks and numbers. One that `read` ever leaves out has no reading. */
export async function takeReadings(context: ReadingContext, criteria: Criterion[], read: Read): Promise<Reading[]> {
  const { state, occasion, signal, now } = context;
  const started = Date.parse(now());
  const taken = new Map(criteria.map(({ id }) => [id, { readings: [] as Reading[], ms: 0 }]));
  for (let round = 0, open = criteria; open.length > 0 && (round === 0 || !signal.aborted); round++) {
    const given = byCriterion(await read(open, round));
    open = open.filter((criterion) => {
      const [soFar, reading] = [taken.get(criterion.id), given.get(criterion.id)];
      if (!soFar || !reading) return void taken.delete(criterion.id);
      soFar.readings.push(reading);
      soFar.ms = Date.parse(now()) - started;
      return needsAnotherReading(state, criterion, soFar, occasion);
    });
  }
  return criteria.flatMap((criterion) => {
    const soFar = taken.get(criterion.id);
    const reading = soFar && asOneReading(state, criterion, soFar, occasion);
    return reading ? { ...reading, passed: settles(state, criterion, reading, occasion) } : [];
  });
}

/** How judges are reached. */
export interface Judges {
  /** One that it leaves out has no more to say. */
  ask: Read;
  hasCodeChanged(criterion: Criterion): Promise<boolean> | boolean;
}

/** For judged criteria, after the `others` have been read. Where no judge is asked, the reading is `standing`. */
export async function takeVotes(
  context: ReadingContext,
  criteria: Criterion[],
  others: Reading[],
  judges: Judges,
): Promise<Reading[]> {
  const { state, occasion, signal } = context;
  const verdicts: Reading[] = [];
  // Final reviews wait for the other verdicts.
  for (const group of [criteria.filter((one) => !isFinalReview(one)), criteria.filter(isFinalReview)]) {
    const before = [...others, ...verdicts];
    const answers = new Map(group.map(({ id }) => [id, [] as Reading[]]));
    let open: Criterion[] = [];
    for (const criterion of group) {
      const when = whenAsked(state, criterion, before, occasion);
      if (when === "now" || (when === "if-code-changed" && (await judges.hasCodeChanged(criterion))))
        open.push(criterion);
    }
    for (let round = 0; open.length > 0 && !signal.aborted; round++) {
      const given = byCriterion(await judges.ask(open, round));
      open = open.filter((criterion) => {
        const [soFar, answer] = [answers.get(criterion.id), given.get(criterion.id)];
        if (!soFar || answer?.passed === undefined || answer.standing) return false;
        soFar.push(answer);
        return !answer.unsure && verdictFrom(state, criterion, votesIn(soFar), occasion) === undefined;
      });
    }
    verdicts.push(...group.map((criterion) => asOneVerdict(context, criterion, answers.get(criterion.id) ?? [])));
  }
  return verdicts;
}

/** With the reason of the newest answer that agrees with it. */
function asOneVerdict({ state, occasion }: ReadingContext, criterion: Criterion, answers: Reading[]): Reading {
  if (answers.length === 0) return standingResult(criterion.id, judgmentOf(state, criterion.id));
  const unsure = answers.find((answer) => answer.unsure);
  if (unsure) return unsure;
  const votes = votesIn(answers);
  const passed = verdictFrom(state, criterion, votes, occasion) ?? false;
  const agreeing = answers.findLast((answer) => answer.passed === passed);
  return { ...agreeing, criterion: criterion.id, passed, ...((occasion.confirm || votes.length > 1) && { votes }) };
}

function votesIn(answers: Reading[]): boolean[] {
  return answers.map(({ passed }) => passed === true);
}

function byCriterion(readings: Reading[]): Map<string, Reading> {
  return new Map(readings.map((reading) => [reading.criterion, reading]));
}
