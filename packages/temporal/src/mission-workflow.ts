import { type Problem, problem } from "@mission-ledger/core/problem";
import type { Command } from "@mission-ledger/core/schema/commands";
import { blocked, type Step } from "@mission-ledger/tick/step";
import type { Status } from "@mission-ledger/views/status";
import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  isCancellation,
  patched,
  proxyActivities,
  proxyLocalActivities,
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
/** Marks the histories in which signals and the query go through local activities. Those of 0.1 and 0.2 lack it. */
const LOCAL_ACTIVITIES = "local-activities";
const LOCAL_ATTEMPTS = 10;
/** The pauses between reads of the status during a sprint. Each read adds to the history, so they grow. */
const PEEKS_MS = [1000, 4000, 15_000, MINUTE_MS];
const PEEK_EVERY_MS = 5 * MINUTE_MS;
/** A run's first turn only finds the next step, so it needs a second to get anywhere. */
const FEWEST_TURNS = 2;

/** Which mission to drive, and how patiently. */
export interface MissionWorkflowOptions {
  /** The name that the activities are given. Defaults to the workflow's id. */
  mission?: string | undefined;
  /** How long a worker may be silent before it is taken for lost. Defaults to a minute. */
  heartbeatTimeoutMs?: number | undefined;
  /** How long one report may take, with every call of `measure` for it. Defaults to an hour. */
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
  const local = localActivities();
  let progress: Progress | undefined;
  let peeked: Status | null = null;

  // Nothing is decided on it, so a failure only leaves the query behind.
  const peek = async (): Promise<void> => {
    peeked = (await local.peekAtMission(mission).catch(() => null)) ?? peeked;
  };
  const record = async (command: Command, index: number): Promise<Problem[]> => {
    const key = `temporal:${workflowInfo().runId}:signal-${index}`;
    if (!patched(LOCAL_ACTIVITIES)) return recordMissionCommand(mission, command);
    // A worker that has only workflows can't record it, and a long outage is waited out without adding to the history.
    const problems = await local
      .recordMissionCommand(mission, command, key)
      .catch(() => recordMissionCommand(mission, command, key));
    await peek();
    return problems;
  };
  const inbox = new Inbox((...signal) => CancellationScope.nonCancellable(() => record(...signal)), carried);
  const status = (): MissionWorkflowStatus | null => {
    const finished = progress?.status ?? carried;
    const known = peeked && peeked.seq > (finished?.seq ?? 0) ? peeked : finished;
    return known && { ...known, refused: inbox.refused };
  };
  setHandler(missionStatus, status);
  // One handler for all, since signals that came before the start would otherwise be sorted by name.
  setDefaultSignalHandler((name, fields) => inbox.receive(name, fields));

  const next = (last: Progress | undefined): Promise<Progress> => {
    if (last?.status.step.action === "SPRINT") return peekingDuring(runMissionSprint(mission), peek);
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

/** Keeps the query up to date while a sprint's activity lasts, which may be hours. */
async function peekingDuring(activity: Promise<Progress>, peek: () => Promise<void>): Promise<Progress> {
  if (!patched(LOCAL_ACTIVITIES)) return activity;
  let isOver = false;
  const end = (): void => {
    isOver = true;
  };
  activity.then(end, end);
  // A cancellation reaches the activity, which closes its sprint and then ends this.
  await CancellationScope.nonCancellable(async () => {
    for (let peeks = 0; !workflowInfo().continueAsNewSuggested; peeks++) {
      if (await condition(() => isOver, PEEKS_MS[peeks] ?? PEEK_EVERY_MS)) return;
      await peek();
    }
  });
  return activity;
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

function activitiesFor({ heartbeatTimeoutMs, measureTimeoutMs }: Settings): Omit<MissionActivities, "peekAtMission"> {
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
  // It limits its own tries, since only it can tell a broken `measure` from a store that is away.
  const { assessMission } = proxy({ startToCloseTimeout: measureTimeoutMs });
  // The mission's own `sprintTimeout` ends a sprint.
  const { runMissionSprint } = proxy({ startToCloseTimeout: "365 days" });
  return { advanceMission, assessMission, runMissionSprint, recordMissionCommand };
}

/** Local activities have slots of their own, so these don't wait behind sprints that hold every ordinary one. */
function localActivities(): Pick<MissionActivities, "recordMissionCommand" | "peekAtMission"> {
  const { recordMissionCommand } = proxyLocalActivities<MissionActivities>({
    startToCloseTimeout: MINUTE_MS,
    // A longer pause becomes a timer, which leaves the workflow free to answer the query.
    localRetryThreshold: 1000,
    retry: { maximumInterval: MINUTE_MS, maximumAttempts: LOCAL_ATTEMPTS, nonRetryableErrorTypes: ["NotFoundError"] },
  });
  const { peekAtMission } = proxyLocalActivities<MissionActivities>({
    startToCloseTimeout: 5000,
    retry: { maximumAttempts: 1 },
  });
  return { recordMissionCommand, peekAtMission };
}

/** Whoever sent a mission and awaits the result would take the earlier mission's DONE for that of theirs. */
function notApproved({ code, message }: Problem): Step {
  return blocked(problem(code, `Only the earlier mission is met, since the newest approval was refused: ${message}`));
}

function measureFailed(before: Progress, error: unknown): Progress {
  if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
  const step = blocked(problem("measure-failed", `Measuring failed: ${error.cause?.message ?? error.message}`));
  return { ...before, status: { ...before.status, step } };
}
