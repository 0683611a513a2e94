import { commandAgents } from "@mission-ledger/agents/command-agents";
import { brokenEnvironment, whatFails } from "@mission-ledger/core/environment";
import { isOfType } from "@mission-ledger/core/event";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { openQuestions } from "@mission-ledger/core/steering";
import { after, hasReached } from "@mission-ledger/core/time";
import { isTuned } from "@mission-ledger/core/tuning";
import { type Agent, functionAgent, type SprintContext } from "@mission-ledger/engine/functions";
import type { Watching } from "@mission-ledger/engine/watching";
import type { NextStep, RunUpdate, Watch } from "@mission-ledger/engine/workspace";
import type { Home } from "@mission-ledger/project/home/home";
import { POLL_MS } from "@mission-ledger/system/pause";
import { blocked, type Step } from "@mission-ledger/tick/step";
import { showTime } from "@mission-ledger/views/values";
import { notify } from "./night/notify.ts";
import { run } from "./night/run.ts";

const LONGEST_OVERRUN_MS = 10 * 60_000;
const NO_WORK =
  "Every criterion passed before any sprint, so there was nothing to do. If work is left, add a criterion that fails.";

/** The options of `mission run`, and a program's own agent. */
export interface RunFolderOptions extends Watching {
  /** In place of the agents that the mission names. It must work in `context.directory`. */
  agent?: ((brief: string, context: SprintContext & { directory: string }) => ReturnType<Agent>) | undefined;
  /** Ends the run as BLOCKED `until`. An agent at work is stopped, and the next run goes on from its work. */
  until?: Date | undefined;
  /** A shell command that gets each question, a broken environment, and the last step, as JSON on stdin. */
  notify?: string | undefined;
}

type Options = Pick<RunFolderOptions, "agent" | "until" | "notify">;

/** Follows tick to the end of the night, and tells the person how it ended. */
export async function runFolder(home: Home, watch: Watch, options: Options): Promise<NextStep> {
  const warn = (text: string): unknown => watch.tell({ type: "warning", text });
  const tellPerson = async (step: Step): Promise<void> => {
    const failure = options.notify && (await notify(options.notify, home.root, step, watch.signal));
    if (failure) warn(failure);
  };
  // A question goes out when it is asked, and the run doesn't wait for that.
  const asked: Promise<void>[] = [];
  const ask = async (sprint: string): Promise<void> => {
    const question = openQuestions(await home.ledger.state()).find((one) => one.sprint === sprint);
    if (!question) return;
    const { gap, text } = question;
    const step = blocked(problem("question", `${gap}: ${text}`, `mission hint ANSWER --gap ${gap}`), { gaps: [gap] });
    await tellPerson(Object.assign(step, { question: text, running: true }));
  };
  // So does a broken environment, once.
  const warnOfEnvironment = async (): Promise<void> => {
    const broken = brokenEnvironment(await home.ledger.state());
    if (broken?.status !== "waiting" || broken.failures > 1) return;
    const message = `${whatFails(broken)} The run waits for it.\n${broken.output ?? ""}`.trim();
    await tellPerson(Object.assign(blocked(problem("environment", message)), { running: true }));
  };
  const tell = (update: RunUpdate): unknown => {
    for (const event of options.notify && update.type === "appended" ? update.events : []) {
      if (isOfType(event, "sprint.closed") && event.data.question) asked.push(ask(event.data.sprint));
      if (isOfType(event, "environment.failed")) asked.push(warnOfEnvironment());
    }
    return watch.tell(update);
  };
  const end = await runUntil(home, { ...watch, tell }, options)
    .finally(() => Promise.all(asked))
    .catch(async (error: unknown) => {
      // Someone asleep most needs to hear of a night that ended in an error.
      const [cause = problem("failed", String(error))] = error instanceof RefusalError ? error.problems : [];
      await tellPerson(blocked(cause));
      throw error;
    });
  await tellPerson(end.step);
  if (end.step.action === "DONE" && end.state.sprintsClosed === 0) warn(NO_WORK);
  return end;
}

async function runUntil(home: Home, watch: Watch, { agent, until }: Options): Promise<NextStep> {
  const agents = agent ? functionAgent(agent as Agent, commandAgents()) : commandAgents();
  if (until === undefined) return run(home, watch, agents);
  const [ends, late] = [until.toISOString(), new AbortController()];
  // The engine ends work on an open-ended number in time. If its readings overrun, the night's gain is worth a short wait.
  let isTuning = false;
  const look = (): unknown => hasReached(home.now(), isTuning ? after(ends, LONGEST_OVERRUN_MS) : ends) && late.abort();
  const tell = (update: RunUpdate): unknown => {
    if (update.type === "step") {
      const { step, state } = update;
      if (step.action === "SPRINT") isTuning = isTuned(state, step.gap);
      if (step.action === "ASSESS" && step.command.final) isTuning = true;
      if (step.action === "WAIT" && !step.sprint) isTuning = false;
      look();
    }
    return watch.tell(update);
  };
  // By the wall clock, since a timer stands still while a laptop sleeps.
  const looking = setInterval(look, POLL_MS);
  look();
  const signal = AbortSignal.any([watch.signal, late.signal]);
  const end = await run(home, { tell, signal, until: ends }, agents).finally(() => clearInterval(looking));
  const isCutShort = late.signal.aborted && end.step.action !== "DONE" && end.step.action !== "BLOCKED";
  const message = `The run was to end at ${showTime(ends)} UTC, and work is left. The next goes on from all that was done.`;
  return isCutShort ? { ...end, step: blocked(problem("until", message, "mission run")) } : end;
}
