import { type ApprovedState, agentsOf, isApproved, policyOf } from "@mission-ledger/core/approval";
import type { ProblemCode } from "@mission-ledger/core/codes";
import { brokenEnvironment, isCadenceMeasurement } from "@mission-ledger/core/environment";
import { isOfType, type LedgerEvent } from "@mission-ledger/core/event";
import { isConfirming } from "@mission-ledger/core/fresh";
import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import { proposalsThatAre } from "@mission-ledger/core/proposals";
import type { Command, CommandOf } from "@mission-ledger/core/schema/commands";
import { workEnds } from "@mission-ledger/core/sprint";
import { initialState, type MissionState, type OpenSprint } from "@mission-ledger/core/state";
import { after, earlier } from "@mission-ledger/core/time";
import { beingTuned, isTuned, type RunTimes, tuningEnds } from "@mission-ledger/core/tuning";
import { shortId } from "@mission-ledger/core/words";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import { errorCode } from "@mission-ledger/system/files";
import { withGitStoppedBy } from "@mission-ledger/system/git";
import { pauseToward } from "@mission-ledger/system/pause";
import { blocked, type Step } from "@mission-ledger/tick/step";
import { tick } from "@mission-ledger/tick/tick";
import pLimit from "p-limit";
import type { AgentRun, AgentRunner } from "./agent.ts";
import { type Closing, closing, cutShort } from "./agent-result.ts";
import { brief } from "./brief.ts";
import { EnvironmentCheck, foundIn, isSetupRefusal } from "./environment.ts";
import { type Executed, execute } from "./execute.ts";
import type { Finished, Measurement, NextStep, Watch, Workspace, WorkspaceFactory } from "./workspace.ts";

// The loop asks tick for a step, takes it, and asks again. Most steps are one command to a gate. ASSESS has the
// workspace measure. SPRINT opens a sprint and leaves it running, so that the next step can open another: the
// workspace readies a place, the agent works there, and the workspace collects what it left. Sprints then take turns
// to be measured and landed, and each close is recorded together with its report.
//
// Before a failure is recorded, `environment.ts` asks whether it is the code's fault. If not, the sprint stays open,
// and is measured again once the environment works. A sprint that an earlier run left open takes the same path, from
// where its agent ended. The loop itself holds no rule about what comes next or what may land: those are in `tick` and
// `core`.

/** How often an agent at work is checked for a sprint that someone else has closed. */
const CLOSE_POLL_MS = 1000;
/** Blocks that leave no mission to run, or a person's word not to. */
const NOT_RUNNABLE: ProblemCode[] = [
  "ledger-damaged",
  "upgrade",
  "no-mission",
  "mission-invalid",
  "unapproved",
  "stopped",
  "diverged",
  "remote-failed",
];

/** The three things that a loop works over, and who watches it. */
export interface LoopOptions extends Partial<Watch> {
  store: Store;
  ledger: MissionLedger;
  workspace: WorkspaceFactory;
  agents: AgentRunner;
  now(): string;
  idSeed?: string | undefined;
  /** When the caller will end the run. Work on an open-ended number stops in time for its final report. */
  until?: string | undefined;
  /** Whether an agent started this loop. The gates refuse it what they would refuse the agent. */
  isAgent?: boolean | undefined;
  /** It is a whole run, and not one step of a longer loop. Until its first sprint, a broken environment is not waited for. */
  isWholeRun?: boolean | undefined;
  /** For a caller that is retried under one name. A sprint that an earlier try left open is closed, not taken up. */
  retries?: { owner: string; closings: Closing[]; remember(closing: Closing): void } | undefined;
}

type Takeable = Extract<Step, { command: unknown }>;

/** Does some work with a loop, after clearing up behind one that died. */
export function withLoop<Value>(options: LoopOptions, work: (loop: Loop) => Promise<Value>): Promise<Value> {
  return withGitStoppedBy(options.signal ?? new AbortController().signal, () => fromOpenToClose(options, work));
}

async function fromOpenToClose<Value>(options: LoopOptions, work: (loop: Loop) => Promise<Value>): Promise<Value> {
  const loop = new Loop(options);
  await loop.open();
  const rethrow = (error: unknown): never => {
    throw loop.workspace.explain?.(error) ?? error;
  };
  let isClean = false;
  try {
    await loop.recover();
    const value = await work(loop).catch((error: unknown) => {
      // A full disk can stop a step at any write, as a crash does.
      isClean = error instanceof RefusalError && error.problems[0]?.code !== "disk-full";
      throw error;
    });
    isClean = true;
    return value;
  } catch (error) {
    return rethrow(error);
  } finally {
    await loop.workspace.close(isClean).catch(rethrow);
  }
}

/** Takes tick's steps. `mission run`, `mission.run` and Temporal's activities are all this. */
export class Loop {
  workspace!: Workspace;
  readonly #options: LoopOptions;
  /** Ends the other sprints when one of them fails with an error. */
  readonly #failure = new AbortController();
  readonly #signal: AbortSignal;
  readonly #running = new Map<string, Promise<unknown>>();
  /** Work is measured and landed one sprint at a time. */
  readonly #inLandingTurn = pLimit(1);
  /** A close and its report are recorded together, or tick would ask for a measurement between them. */
  readonly #inLedgerTurn = pLimit(1);
  readonly #warned = new Set<string>();
  readonly #times: RunTimes | undefined;
  /** The open sprints whose work is measured once the environment works again. */
  readonly #held = new Map<string, AgentRun>();
  #environment!: EnvironmentCheck;

  constructor(options: LoopOptions) {
    const { signal, until, now } = options;
    this.#times = until === undefined ? undefined : { started: now(), until };
    this.#options = options;
    this.#signal = AbortSignal.any([this.#failure.signal, ...(signal ? [signal] : [])]);
  }

  async open(): Promise<void> {
    const { store, ledger, now, agents, tell } = this.#options;
    this.workspace = await this.#options.workspace({
      store,
      ledger,
      now,
      agents,
      signal: this.#signal,
      tell: (update) => tell?.(update),
      warn: (text) => this.#warn(text),
      execute: async (command) => eventsOf(await this.#execute(command)),
      record: async (measurement) => {
        const result = await this.#record(measurement);
        if (result?.ok === false && result.problems[0]?.code !== "state-stale") eventsOf(result);
        return !this.#signal.aborted && !(await this.#environment.isBroken());
      },
    });
    this.#environment = new EnvironmentCheck(
      { workspace: this.workspace, ledger, signal: this.#signal, execute: (command) => this.#execute(command) },
      { isAtStart: this.#options.isWholeRun === true },
    );
  }

  async recover(): Promise<void> {
    for (const { sprint, run } of await this.workspace.recover()) await this.#settle(sprint, run);
    const { ledger, retries } = this.#options;
    const read = await ledger.read();
    if ("code" in read || this.#signal.aborted) return;
    for (const sprint of read.value.sprints.filter(({ id }) => !this.#held.has(id))) {
      const isLost = retries !== undefined && sprint.owner === retries.owner;
      const meant = isLost ? retries.closings.find((one) => one.sprint === sprint.id) : undefined;
      // Nobody attends to a sprint that waits to land.
      const isTaken = !meant && (isLost || sprint.waiting) && (await this.#takeOver(sprint));
      if (isTaken || !isLost) continue;
      await this.#execute(
        meant ?? closing(read.value, sprint.id, cutShort("Its worker was lost."), {}, this.#options.now()),
      );
    }
  }

  /** Returns whether another worker had left the sprint's work within reach. */
  async #takeOver(sprint: OpenSprint): Promise<boolean> {
    const run = await this.workspace.takeOver?.(sprint);
    if (run) await this.#settle(sprint.id, run);
    return run !== undefined;
  }

  async next(): Promise<NextStep> {
    const read = await this.#options.ledger.read();
    const now = this.#options.now();
    if ("code" in read) return { step: tick(initialState(), { now, damage: read }), state: initialState() };
    const { workspace } = this;
    const state = read.value;
    const known = { now, mission: await workspace.missionFile() };
    const observed = await workspace.observe(state, known);
    const attended = [...this.#running.keys(), ...this.#held.keys(), ...(observed.attended ?? [])];
    return { step: tick(state, { ...observed, attended, run: this.#times }), state };
  }

  /** Throws a `RefusalError` for what would waste the night. Measures again if the files have changed since the report. */
  async prepare(): Promise<void> {
    if (this.#signal.aborted) return;
    const { state, step } = await this.next();
    if (!isApproved(state) || (step.action === "BLOCKED" && NOT_RUNNABLE.includes(step.cause))) return;
    const prepared = await this.workspace.prepare(state).catch(async (error: unknown) => {
      if (!isSetupRefusal(error, state) || !(await this.#environment.isToBlame({ setupFailed: true }))) throw error;
    });
    if (!prepared) return;
    const broken = brokenEnvironment(state);
    if (broken) {
      if (this.#environment.isAtStart) await this.#environment.retry(broken.failing);
      if (!(await this.#environment.isBroken())) await this.prepare();
      return;
    }
    const { isOutdated } = prepared;
    if (isOutdated && step.action !== "ASSESS" && state.sprints.length === 0) await this.#assess(state);
  }

  /**
   * Follows tick until DONE or BLOCKED, until it is interrupted, or until `goesOn` declines a step. It never returns
   * with a sprint of its own at work.
   */
  async follow(goesOn: (step: Step) => boolean = () => true): Promise<NextStep> {
    try {
      const end = await this.#follow(goesOn);
      this.#failure.signal.throwIfAborted();
      return end;
    } catch (error) {
      this.#failure.abort(error);
      await Promise.all(this.#running.values());
      throw error;
    }
  }

  async #follow(goesOn: (step: Step) => boolean): Promise<NextStep> {
    let last: { step: string; refusal?: Problem | undefined } | undefined;
    for (;;) {
      const isIdle = this.#running.size === 0;
      const next = await this.#inLedgerTurn(() => this.next());
      if (this.#resumeHeld(next.state)) {
        await Promise.race(this.#running.values());
        continue;
      }
      const isRepeat = JSON.stringify(next.step) === last?.step;
      // A refusal is no news if another writer moved the mission on. If the same step comes back, it never will pass.
      const step = isRepeat && last?.refusal ? blocked(last.refusal) : next.step;
      if (step.action === "DONE" || step.action === "BLOCKED" || this.#signal.aborted || (isIdle && !goesOn(step))) {
        if (isIdle) return { ...next, step };
        // A person may lift the block while the open sprints go on.
        await Promise.race([...this.#running.values(), pauseToward(undefined, this.#options.now(), undefined)]);
        continue;
      }
      if (!(isRepeat && step.action === "WAIT")) await this.#options.tell?.({ type: "step", ...next });
      last = { step: JSON.stringify(step) };
      if (this.#signal.aborted) continue;
      if (step.action === "WAIT") {
        await Promise.race([...this.#running.values(), pauseToward(step.until, this.#options.now(), this.#signal)]);
      } else {
        const result = await this.#take(step, next.state as ApprovedState);
        if (result?.ok === false) last.refusal = result.problems[0];
      }
      if (this.#running.size >= policyOf(next.state).parallel) await Promise.race(this.#running.values());
    }
  }

  async #take(step: Takeable, state: ApprovedState): Promise<Executed | undefined> {
    if (step.action === "ASSESS") return this.#assess(state, step.command.final);
    const expired = step.action === "CLOSE_SPRINT" && state.sprints.find(({ id }) => id === step.sprint);
    if (expired && (await this.#takeOver(expired))) return undefined;
    if (step.action !== "SPRINT") return this.#execute(step.command, { unlessMovedFrom: state.seq });
    // The gate takes a sprint on a stale report, so a caller that stalled must not start one late.
    const { result, sprint } = await this.#start(state, step.command, state.seq);
    if (!sprint) return result;
    this.#attend(sprint.id, this.#work(sprint));
    return result;
  }

  #attend(sprint: string, work: Promise<Finished>): void {
    const ended = work.catch((error: unknown) => this.#failure.abort(error));
    this.#running.set(
      sprint,
      ended.finally(() => this.#running.delete(sprint)),
    );
  }

  /** Returns whether any sprint that waited for the environment now goes on. */
  #resumeHeld(state: MissionState): boolean {
    if (!isApproved(state) || brokenEnvironment(state) || this.#signal.aborted) return false;
    const held = [...this.#held].filter(([sprint]) => !this.#running.has(sprint));
    for (const [sprint, run] of held) {
      this.#held.delete(sprint);
      this.#attend(sprint, this.#settle(sprint, run));
    }
    return held.length > 0;
  }

  /** Measures and records. Throws a `RefusalError` if the gate refuses. */
  async assess(state: ApprovedState): Promise<LedgerEvent[]> {
    const step = beingTuned(state).length > 0 ? (await this.next()).step : undefined;
    const result = await this.#assess(state, step?.action === "ASSESS" ? step.command.final : undefined);
    return result ? eventsOf(result) : [];
  }

  #assess({ seen, baseline }: ApprovedState, final?: boolean): Promise<Executed | undefined> {
    return this.#inLandingTurn(async () => {
      const state = (await this.#options.ledger.state()) as ApprovedState;
      // While this waited for its turn, a sprint may have closed with a report of its own.
      if (state.seen !== seen || state.baseline.id !== baseline.id) return undefined;
      const broken = brokenEnvironment(state);
      if (broken) return this.#environment.retry(broken.failing);
      // Tick then asks for the measurement again, of the mission as that leaves it.
      if (proposalsThatAre(state, "rejected").length > 0) return this.takeBack().then(() => undefined);
      try {
        const measurement = await this.workspace.measure(state, { confirm: isConfirming(state), final });
        return measurement && (await this.#record({ seen, baseline: baseline.id, ...measurement, final }));
      } catch (error) {
        if (!isSetupRefusal(error, state)) throw error;
        const tried = await this.#environment.suspect({ setupFailed: true });
        if (!(await this.#environment.isBroken())) throw error;
        return tried;
      }
    });
  }

  /** Takes the rejected proposals off the branch. Throws a `RefusalError` if that can't be done. */
  async takeBack(): Promise<void> {
    if (this.workspace.takeBack) return this.workspace.takeBack();
    throw new RefusalError(
      problem("needs-git", "A rejected proposal can only be taken back in the mission's repository."),
    );
  }

  /** Records a report of the tip, or in its place that the environment is broken. */
  async #record(measurement: Measurement): Promise<Executed | undefined> {
    const state = (await this.#options.ledger.state()) as ApprovedState;
    const tried = isCadenceMeasurement(state) ? undefined : await this.#environment.suspect(measurement);
    return (await this.#environment.leavesUndecided(measurement)) ? tried : this.#execute(measurement);
  }

  /** One whole sprint, for a loop of the caller's own. Throws a `RefusalError` if none can start, or its work can't land. */
  async sprint(state: ApprovedState): Promise<void> {
    if (this.#signal.aborted) return;
    const { result, sprint } = await this.#start(state, { type: "startSprint" }, undefined);
    eventsOf(result);
    const finished = sprint && (await this.#work(sprint));
    if (finished?.waiting) throw new RefusalError(finished.waiting);
  }

  async #start(
    state: ApprovedState,
    command: CommandOf<"startSprint">,
    unlessMovedFrom: number | undefined,
  ): Promise<{ result: Executed; sprint: OpenSprint | undefined }> {
    const { agents, ledger, retries, isAgent } = this.#options;
    const specs = agentsOf(state.approval.mission);
    for (const spec of specs.length > 0 ? specs : [undefined]) agents.check(spec);
    const owner = retries?.owner ?? this.workspace.owner;
    const result = await this.#execute({ ...command, owner }, { unlessMovedFrom, agent: isAgent });
    if (result.ok) this.#environment.isAtStart = false;
    const plan = result.ok ? result.events.find((event) => isOfType(event, "plan.created")) : undefined;
    return { result, sprint: plan && (await ledger.state()).sprints.find(({ id }) => id === plan.id) };
  }

  async #work(sprint: OpenSprint): Promise<Finished> {
    const { ledger, agents, now } = this.#options;
    const state = (await ledger.state()) as ApprovedState;
    const isSetupAway = (): Promise<boolean> =>
      this.#inLandingTurn(() => this.#environment.isToBlame({ setupFailed: true }));
    const place = await this.workspace.begin(state, sprint).catch(async (error: unknown) => {
      if (this.#signal.aborted) return undefined;
      if (error instanceof RefusalError) await this.#close(sprint.id, cutShort(error.message), {});
      if (isSetupRefusal(error, state) && (await isSetupAway())) return null;
      throw error;
    });
    if (place === null) return { interrupted: true };
    if (place?.setupFailed && (await isSetupAway()))
      return this.#settle(sprint.id, cutShort("The environment was broken, so its agent was not started."));
    if (!place) return this.#settle(sprint.id, cutShort("The run was stopped before its agent started."));
    if (place.finished) return this.#settle(sprint.id, place.finished);
    const closedElsewhere = new AbortController();
    const look = async (): Promise<void> => {
      if ((await ledger.state()).attempts.some((one) => one.sprint === sprint.id)) closedElsewhere.abort();
    };
    const watching = setInterval(() => look().catch(() => undefined), CLOSE_POLL_MS);
    const { mission } = state.approval;
    const { outputOf, startsFrom, setupMs = 0 } = place;
    const run = await agents
      .run({
        role: "work",
        spec: agentsOf(mission)[sprint.agent ?? 0],
        mission,
        gap: sprint.gap ?? "",
        sprint: sprint.id,
        brief: (answerIn) => brief(state, { now: now(), sprint: sprint.id, answerIn, outputOf, startsFrom }),
        place,
        ends: earlier(
          workEnds(state, { ts: after(sprint.ts, setupMs), expires: after(sprint.expires, setupMs) }),
          isTuned(state, sprint.gap) ? tuningEnds(state, this.#times) : undefined,
        ),
        now,
        usd: sprint.usd ?? (mission.budget.usd && mission.budget.usd - state.spent.usd),
        signal: AbortSignal.any([this.#signal, closedElsewhere.signal]),
      })
      .finally(() => clearInterval(watching));
    return this.#settle(sprint.id, run);
  }

  /** What follows an agent's run, whether this loop saw it end or found it after a crash. */
  async #settle(sprint: string, run: AgentRun): Promise<Finished> {
    // A git that is cut off as the run stops leaves the sprint open, as a kill would.
    const unlessStopping = (error: unknown): undefined => {
      if (!this.#signal.aborted || errorCode(error) !== "EGIT") throw error;
    };
    const collecting = Promise.resolve(this.workspace.collect?.(sprint, run));
    if (!(await collecting.then(() => true, unlessStopping))) return { interrupted: true };
    return this.#inLandingTurn(async () => {
      if (!run.interrupted && (await this.#environment.isBroken())) return this.#hold(sprint, run);
      const finished = await this.workspace.finish(sprint, run).catch(unlessStopping);
      if (!finished) return { interrupted: true };
      const found = foundIn(finished);
      await this.#environment.suspect(found);
      const isUndecided = await this.#environment.leavesUndecided(found);
      if (isUndecided && !finished.landed && !run.interrupted) return this.#hold(sprint, run);
      if (finished.interrupted && !run.interrupted) return { interrupted: true };
      const { waiting } = finished;
      const report = isUndecided ? undefined : finished.report;
      if (waiting) {
        await this.#execute({ type: "waitToLand", sprint, reason: waiting.message, files: waiting.files });
        return finished;
      }
      await this.#inLedgerTurn(async () => {
        await this.#close(sprint, run, finished);
        await this.workspace.forget(sprint);
        // If someone else closed the sprint, the gate may be due a confirmation, and this report is not from nothing.
        if (!report || isConfirming(await this.#options.ledger.state())) return;
        // If it is refused, the mission has moved on, and tick will ask for another.
        await this.#execute(report);
      });
      return finished;
    });
  }

  #hold(sprint: string, run: AgentRun): Finished {
    this.workspace.hold?.(sprint);
    this.#held.set(sprint, run);
    return { interrupted: true };
  }

  async #close(sprint: string, run: AgentRun, finished: Finished): Promise<void> {
    const { ledger, now, retries } = this.#options;
    const command = closing(await ledger.state(), sprint, run, finished, now());
    retries?.remember(command);
    const result = await this.#execute(command);
    if (result.ok ? result.events.length > 0 : result.problems[0]?.code !== "sprint-closed") eventsOf(result);
    else
      this.#warn(`Someone else closed sprint ${shortId(sprint)} first, so its note and cost are not recorded with it.`);
  }

  async #execute(
    command: Command,
    how: { unlessMovedFrom?: number | undefined; agent?: boolean | undefined } = {},
  ): Promise<Executed> {
    const { ledger, now, idSeed, tell } = this.#options;
    const result = await execute(ledger, command, { now, idSeed, mission: await this.workspace.missionFile(), ...how });
    if (result.ok && result.events.length > 0) await tell?.({ type: "appended", events: result.events });
    return result;
  }

  #warn(text: string): void {
    if (!this.#warned.has(text)) this.#options.tell?.({ type: "warning", text });
    this.#warned.add(text);
  }
}

function eventsOf(result: Executed): LedgerEvent[] {
  if (!result.ok) throw new RefusalError(...result.problems);
  return result.events;
}
