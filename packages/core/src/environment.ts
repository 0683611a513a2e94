import { pauseEnds } from "./agents.ts";
import { policyOf } from "./approval.ts";
import { freshReport, isConfirming, isVoid } from "./fresh.ts";
import { type Problem, problem } from "./problem.ts";
import { brokenBy } from "./rollback.ts";
import type { Reading } from "./schema/commands.ts";
import type { Failures } from "./schema/events.ts";
import { criterionState, type Environment, type MissionState } from "./state.ts";
import { after, durationMs, earlier, hasReached } from "./time.ts";
import { listed } from "./words.ts";

// Tells a broken environment, such as a registry or a database that is away, from broken code. When something that worked
// in the newest report fails, it is tried on the last commit where it worked. What fails there twice is no sprint's fault,
// so nothing is recorded against the code and no sprint starts. That commit is tried again after pauses that double, until
// it works or `outage` has passed. The clock runs on until a sprint has worked, so an environment that keeps coming and
// going ends the night too.

/** How often the last commit that worked must fail before the environment is blamed. */
export const ENVIRONMENT_TRIES = 2;

/** What a measurement found, as far as this rule reads it. */
export interface Found {
  results?: readonly Reading[] | undefined;
  setupFailed?: boolean | undefined;
}

/** What worked in the newest report and fails now. Undefined if there is nothing to try, so that the code is blamed. */
export function suspectsIn(state: MissionState, found: Found): Failures | undefined {
  const { report, environment, isSetupUntried } = state;
  if (!report || report.supplied || report.setupFailed || isVoid(report) || isSetupUntried) return undefined;
  if (environment?.status === "lifted") return undefined;
  // What has just given both answers on one tree is not away.
  // Nor is a gap's number that fails its confirmation, since its pass may have been one lucky reading.
  const mayBeLuck = ({ criterion, values }: Reading): boolean =>
    values !== undefined && isConfirming(state) && criterionState(state, criterion)?.measured?.wasGap === true;
  const results = found.results?.filter((one) => !one.flaky && !mayBeLuck(one));
  const failures = failuresIn(state, { ...found, results });
  return isNothing(failures) ? undefined : failures;
}

/** A mission that is met is measured again to find what the world has broken, so that goes to an agent. */
export function isCadenceMeasurement(state: MissionState): boolean {
  const report = freshReport(state);
  const isMet = report?.confirm === true && report.results.every(({ passed }) => passed);
  return isMet && policyOf(state).cadence !== undefined;
}

/** If `setup` fails, so does every command, and that says nothing of them. */
export function failuresIn(state: MissionState, { results = [], setupFailed = false }: Found): Failures {
  return {
    setup: setupFailed,
    criteria: setupFailed ? [] : brokenBy(state, results).map(({ criterion }) => criterion),
  };
}

export function isNothing({ setup, criteria }: Failures): boolean {
  return !setup && criteria.length === 0;
}

/** What failed in every one of the tries, if there were enough. */
export function failedEveryTime(tries: readonly Failures[]): Failures | undefined {
  const named = [...new Set(tries.flatMap(({ criteria }) => criteria))];
  const failures = {
    setup: tries.every(({ setup }) => setup),
    criteria: named.filter((id) => tries.every(({ setup, criteria }) => setup || criteria.includes(id))),
  };
  return tries.length < ENVIRONMENT_TRIES || isNothing(failures) ? undefined : failures;
}

/** While there is one, no sprint starts and no work is measured. */
export function brokenEnvironment({ environment }: MissionState): Environment | undefined {
  return environment?.status === "waiting" || environment?.status === "blocked" ? environment : undefined;
}

/** Whether a person has handed a broken environment to an agent, or a report has. */
export function isHandedToAgent({ environment, report }: MissionState): boolean {
  return environment?.status === "lifted" || report?.setupFailed === true;
}

/** Whether a failure at `now` ends the wait. With no sprint begun, someone is probably still there to mend it. */
export function isPastWaiting(state: MissionState, now: string, atStart: boolean): boolean {
  const { first = now, status } = state.environment ?? {};
  return atStart || status === "blocked" || hasReached(now, after(first, durationMs(policyOf(state).outage)));
}

export function environmentProblem(state: MissionState): Problem | undefined {
  const broken = brokenEnvironment(state);
  if (broken?.status !== "blocked") return undefined;
  const output = broken.output ? `\n${broken.output}` : "";
  const advice = "Mend that and run again, or hand it to an agent with `mission lift`.";
  return problem("environment", `${whatFails(broken)} ${advice}${output}`, "mission run");
}

/** When the environment is tried next. The deadline ends the wait too. */
export function environmentWait(state: MissionState, now: string): { reason: string; until: string } | undefined {
  const broken = brokenEnvironment(state);
  // Each failure was two tries, so even the first has its pause.
  const retryAt = broken && pauseEnds(broken.newest, broken.failures + 1);
  if (!broken || !retryAt || hasReached(now, retryAt)) return undefined;
  const until = earlier(retryAt, state.approval?.mission.budget.deadline);
  return { reason: `${whatFails(broken)} It is tried again at ${until}.`, until };
}

export function whatFails({ failing, commit }: Pick<Environment, "failing" | "commit">): string {
  const names = failing.setup ? ["`setup`"] : failing.criteria;
  const [fail, it] = names.length === 1 ? ["fails", "it"] : ["fail", "they"];
  const where = commit === undefined ? "the commit" : `commit ${commit.slice(0, 8)},`;
  return `${listed(names)} now ${fail} on ${where} where ${it} worked, so the cause is outside the code.`;
}
