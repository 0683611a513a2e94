import { type Problem, problem } from "@mission-ledger/core/problem";
import { blocked, type Step } from "@mission-ledger/tick/step";
import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  isCancellation,
  proxyActivities,
  setDefaultSignalHandler,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { MissionActivities, Progress } from "./protocol.ts";
import { Inbox, type MissionWorkflowStatus, missionStatus } from "./signals.ts";

const MINUTE_MS = 60_000;
const DEFAULTS = {
  heartbeatTimeoutMs: MINUTE_MS,
  measureTimeoutMs: 60 * MINUTE_MS,
  recheckMs: 10 * MINUTE_MS,
  historyLength: 500,
};
const MEASURE_ATTEMPTS = 5;
/** A run's first turn only finds the next step, so it needs a second to get anywhere. */
const FEWEST_TURNS = 2;

/** Which mission to drive, and how patiently. */
export interface MissionWorkflowOptions {
  /** The name that the activities are given. Defaults to the workflow's id. */
  mission?: string | undefined;
  /** How long a worker may be silent before it is taken for lost. Defaults to a minute. */
  heartbeatTimeoutMs?: number | undefined;
  /** How long one call of `measure` may take. Defaults to an hour. */
  measureTimeoutMs?: number | undefined;
  /** How often a workflow that waits looks for what others have appended. Defaults to ten minutes. */
  recheckMs?: number | undefined;
  /** The number of history events at which it continues as new. Defaults to 500. */
  historyLength?: number | undefined;
}

type Settings = typeof DEFAULTS & { mission: string };

/**
 * Follows one mission's `tick` until it is DONE or a person stops it, and resolves to that step. Any other block waits
 * for a signal. If the newest approval that it was sent was refused, it resolves to BLOCKED in place of DONE. The ledger
 * holds all of the mission, so it can be ended and started again at any time.
 */
export function missionWorkflow(options?: MissionWorkflowOptions): Promise<Step>;
export async function missionWorkflow(
  options: MissionWorkflowOptions = {},
  // Set only when it continues as new, so that the query is never without an answer.
  carried: MissionWorkflowStatus | null = null,
): Promise<Step> {
  const settings = settingsOf(options);
  const { mission, recheckMs, historyLength } = settings;
  const { advanceMission, assessMission, runMissionSprint, recordMissionCommand } = activitiesFor(settings);
  const inbox = new Inbox(
    (command) => CancellationScope.nonCancellable(() => recordMissionCommand(mission, command)),
    carried,
  );
  let progress: Progress | undefined;
  const status = (): MissionWorkflowStatus | null => {
    const known = progress?.status ?? carried;
    return known && { ...known, refused: inbox.refused };
  };
  setHandler(missionStatus, status);
  // One handler for all, since signals that came before the start would otherwise be sorted by name.
  setDefaultSignalHandler((name, fields) => inbox.receive(name, fields));

  const next = (last: Progress | undefined): Promise<Progress> => {
    if (last?.status.step.action === "SPRINT") return runMissionSprint(mission);
    if (last?.status.step.action !== "ASSESS") return advanceMission(mission);
    return assessMission(mission).catch((error: unknown) => measureFailed(last, error));
  };

  for (let turn = 0; ; turn++) {
    while (!inbox.isEmpty) await condition(() => inbox.isEmpty);
    const run = workflowInfo();
    if (turn >= FEWEST_TURNS && (run.historyLength >= historyLength || run.continueAsNewSuggested)) {
      const known = status();
      const passedOn = known && { ...known, refusedApproval: inbox.refusedApproval };
      return continueAsNew(options, passedOn);
    }
    const signals = inbox.received;
    const hasNews = (): boolean => inbox.received > signals;
    progress = await next(progress);
    const { step } = progress.status;
    if ("command" in step || hasNews()) continue;
    if (step.action === "DONE") return inbox.refusedApproval ? notApproved(inbox.refusedApproval) : step;
    if (step.action === "BLOCKED" && progress.isStopped) return step;
    await condition(hasNews, Math.max(1, Math.min(progress.waitMs ?? recheckMs, recheckMs)));
  }
}

function settingsOf(options: MissionWorkflowOptions): Settings {
  const invalid = (message: string): Error => ApplicationFailure.nonRetryable(message, "invalid-options");
  if (typeof (options ?? {}) !== "object") throw invalid('The input is an object, such as {"mission":"NAME"}.');
  const { mission = workflowInfo().workflowId, ...numbers } = options ?? {};
  if (typeof mission !== "string") throw invalid("`mission` is the mission's name. Send its content with `approve`.");
  for (const [name, value] of Object.entries(numbers)) {
    if (!Object.hasOwn(DEFAULTS, name)) throw invalid(`There is no option ${name}.`);
    if (!Number.isSafeInteger(value) || Number(value) <= 0) throw invalid(`${name} must be a whole number above 0.`);
  }
  return { ...DEFAULTS, ...numbers, mission } as Settings;
}

function activitiesFor({ heartbeatTimeoutMs, measureTimeoutMs }: Settings): MissionActivities {
  const retry = { maximumInterval: MINUTE_MS };
  const shared: ActivityOptions = {
    heartbeatTimeout: heartbeatTimeoutMs,
    startToCloseTimeout: 10 * MINUTE_MS,
    // So that a cancelled sprint is closed in the ledger before the workflow ends.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry,
  };
  const proxy = (own: Partial<ActivityOptions>): MissionActivities =>
    proxyActivities<MissionActivities>({ ...shared, ...own });
  const { recordMissionCommand } = proxy({});
  // In a folder it may find work that an earlier run left, and measure that.
  const { advanceMission } = proxy({ startToCloseTimeout: 10 * MINUTE_MS + measureTimeoutMs });
  const { assessMission } = proxy({
    startToCloseTimeout: measureTimeoutMs,
    retry: { ...retry, maximumAttempts: MEASURE_ATTEMPTS },
  });
  // The mission's own `sprintTimeout` ends a sprint.
  const { runMissionSprint } = proxy({ startToCloseTimeout: "365 days" });
  return { advanceMission, assessMission, runMissionSprint, recordMissionCommand };
}

/** Whoever sent a mission and awaits the result would take the earlier mission's DONE for that of theirs. */
function notApproved({ code, message }: Problem): Step {
  return blocked(problem(code, `Only the earlier mission is met, since the newest approval was refused: ${message}`));
}

/** Retried for ever, a broken `measure` would look like a slow one. */
function measureFailed(before: Progress, error: unknown): Progress {
  if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
  const step = blocked(problem("measure-failed", `Measuring failed: ${error.cause?.message ?? error.message}`));
  return { ...before, status: { ...before.status, step } };
}
