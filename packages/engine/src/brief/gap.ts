import { policyOf } from "@mission-ledger/core/approval";
import { landsOnlyWithGain } from "@mission-ledger/core/gain";
import { missionGaps, resultFor } from "@mission-ledger/core/gaps";
import { MAX_NOTE_LENGTH } from "@mission-ledger/core/limits";
import { kindOf, methodOf, type Reader } from "@mission-ledger/core/method";
import { oneLine, plain } from "@mission-ledger/core/plain";
import { REJECTED } from "@mission-ledger/core/review";
import type { Result } from "@mission-ledger/core/schema/events";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { criterionState, type MissionState } from "@mission-ledger/core/state";
import { isSkipped } from "@mission-ledger/core/steering";
import { isFinalReview } from "@mission-ledger/core/votes";
import { counted, listed, shortened } from "@mission-ledger/core/words";
import { triesLeft } from "@mission-ledger/core/work";
import { readingsOf } from "@mission-ledger/views/readings";
import { showObservation } from "@mission-ledger/views/values";

import { output } from "./output.ts";
import { bullets, type Page, quoted } from "./page.ts";

const MEND_FINDINGS =
  "The review of the whole change found these. Mend each, and leave the rest alone. If one is mistaken, add the test that shows it:";

export function regressions(page: Page): string[] {
  const { state, mission, gap, room } = page;
  const broken = missionGaps(state, state.report?.results ?? []).filter(({ kind }) => kind === "regression");
  const criteria = mission.criteria.filter(({ id }) => broken.some((one) => one.id === id));
  if (criteria.length === 0) return [];
  const other = criteria.find(({ id }) => id !== gap?.id);
  return [
    "## First: regressions",
    "These passed earlier and fail now. No goal is met, and no progress counts, until they pass again.",
    bullets(
      criteria.map((one) => `${one.id}: ${howMeasured(one)}`),
      room(500),
    ),
    ...(other ? output(page, other, room(600)) : []),
  ];
}

/** What the agent can't see from one run of its own. */
function luck(state: MissionState, gap: Criterion, result: Result | undefined): (string | false | undefined)[] {
  const { count, spread, failures } = readingsOf(result) ?? {};
  const { wasGap, varies } = criterionState(state, gap.id)?.measured ?? {};
  const isFlaky = wasGap && varies && !result?.values && ["check", "junit"].includes(kindOf(gap) ?? "");
  return [
    spread
      ? `That is the mean of ${count} readings, which spread by ±${Number(spread.toPrecision(2))}. Neither a gain nor the target counts until it shows through that noise.`
      : undefined,
    failures ? `It failed ${failures} of ${count} runs on the same code.` : undefined,
    isFlaky &&
      `It both passes and fails on the same code. Mend the cause: it must pass ${policyOf(state).confirmRuns} times running.`,
    state.approval?.mission.rollback &&
      landsOnlyWithGain(gap) &&
      "Your work lands only if it gains. Work that shows no change is kept for the next try, and work that makes it worse is dropped.",
  ];
}

export function task(page: Page): string[] {
  const { state, sprint, gap, room } = page;
  if (!gap) return ["## No sprint is open or next"];
  const result = resultFor(state.report?.results, gap.id);
  const { measured: trend, review: rejection, judgment } = criterionState(state, gap.id) ?? {};
  const inGoal = state.goal?.gaps.find(({ id }) => id === gap.id);
  const intent = inGoal?.intents.find(({ id }) => id === sprint?.intent) ?? inGoal?.intents[0];
  const isJudged = kindOf(gap) === "judge";
  const facts = [
    result?.value !== undefined && `Value now: ${showObservation(result.value)}`,
    gap.target && `Target: ${gap.target}`,
    ...luck(state, gap, result),
    !isJudged && result?.cause && `It fails because: ${result.cause}`,
    result?.lost && `These tests passed earlier, and now fail, are skipped or are gone: ${listed(result.lost, 10)}`,
    gap.target &&
      trend &&
      `Trend, oldest first: ${trend.recent.map(showObservation).join(", ")} (at the start: ${showObservation(trend.first)})`,
    ...order(state, gap),
    intent && `Intent: ${intent.target}. ${intent.reason}`,
    sprint?.plan && `Plan: ${sprint.plan}`,
    `${counted(Math.max(triesLeft(state, gap.id), 1), "try", "tries")} left, this one included, before the run turns to other gaps. Measured progress renews them.`,
  ].filter((fact) => typeof fact === "string");
  const how = shortened(plain(howMeasured(gap)).trim().replaceAll("\n", "\n  "), room(isJudged ? 2500 : 500));
  return [
    `## Your gap: ${gap.id}${gap.title ? ` (${shortened(oneLine(gap.title), room(150))})` : ""}`,
    shortened(plain(gap.description ?? "").trim(), room(1500)),
    [how, ...facts.map((fact) => shortened(oneLine(fact), room(500)))].map((fact) => `- ${fact}`).join("\n"),
    ...(rejection?.state === "rejected"
      ? ["A person rejected the last attempt:", quoted(rejection.reason ?? "No reason was given.", room(1000))]
      : []),
    ...(judgment?.reason && !judgment.passed && judgment.reason !== REJECTED
      ? isFinalReview(gap)
        ? [MEND_FINDINGS, quoted(judgment.reason, room(MAX_NOTE_LENGTH + 200))]
        : ["When last asked, the judge said no:", quoted(judgment.reason, room(1000))]
      : []),
    ...(!isJudged ? output(page, gap, room(1000)) : []),
  ];
}

/** What is already there to build on, and what will be built on this. */
function order(state: MissionState, { id, after = [] }: Criterion): string[] {
  const criteria = state.baseline?.criteria ?? [];
  const named = (ids: string[]): string =>
    listed(
      criteria.filter((one) => ids.includes(one.id)).map((one) => (one.title ? `${one.id} (${one.title})` : one.id)),
      10,
    );
  const earlier = after === "all" ? [] : after;
  const skipped = earlier.filter((one) => isSkipped(state, one));
  const done = earlier.filter((one) => !skipped.includes(one));
  const later = criteria.flatMap((one) => (Array.isArray(one.after) && one.after.includes(id) ? one.id : []));
  return [
    after === "all" && "It comes last, now that everything else passes.",
    done.length > 0 && `It comes after, and can build on: ${named(done)}`,
    skipped.length > 0 && `It was to come after these, which a person skipped: ${named(skipped)}`,
    later.length > 0 && `These wait for it, and get sprints of their own: ${named(later)}`,
  ].filter((fact) => fact !== false);
}

function howMeasured(criterion: Criterion): string {
  const method = methodOf(criterion);
  switch (method.kind) {
    case "review":
      return `A person will judge: ${method.question}`;
    case "judge":
      return `A second agent, which sees your change and never your note, must find this true: ${method.statement}`;
    case "junit":
      return `Its value is the number of tests that fail in: ${method.command}`;
    case "check":
      return `It passes when this exits 0: ${method.command}`;
    case "measure":
      return `Its value is ${whereValueIs(method.reader)}: ${method.command}`;
    case "supplied":
      return "It is measured after your sprint.";
  }
}

function whereValueIs(reader: Reader): string {
  switch (reader.from) {
    case "count":
      return `the number of lines matching /${reader.pattern}/ from`;
    case "extract":
      return `what /${reader.pattern}/ finds in the output of`;
    case "json":
      return `at ${reader.path} in the JSON from`;
    case "last-line":
      return "the last line of";
  }
}
