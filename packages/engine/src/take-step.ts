import type { Problem } from "@mission-ledger/core/problem";
import type { Command, Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { workEnds } from "@mission-ledger/core/sprint";
import type { MissionState } from "@mission-ledger/core/state";
import { hasReached } from "@mission-ledger/core/time";
import { pauseToward } from "@mission-ledger/system/pause";
import { blocked, type Step } from "@mission-ledger/tick/step";
import { type AgentResult, closing, readAgentResult } from "./agent-result.ts";
import type { Executed } from "./execute.ts";

/** What an agent is told beside its brief. */
export interface SprintContext {
  gap: string;
  sprint: string;
  /** Aborts when the time is up or the run is stopped. The sprint then closes whether or not the agent has returned. */
  signal: AbortSignal;
}

/** Does one sprint's work. Throwing is an abort, which costs no try. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function that returns nothing is an agent too
export type Agent = (brief: string, context: SprintContext) => Promise<AgentResult | void> | AgentResult | void;

/** Gives one reading for each of the criteria. Reviews are left out: the ledger decides those. */
export type Measure = (
  criteria: Criterion[],
  context: { signal: AbortSignal | undefined },
) => Promise<Reading[]> | Reading[];

/** The two things that only the caller can do, and a way to stop them. */
export interface Hands {
  measure: Measure;
  agent: Agent;
  signal?: AbortSignal | undefined;
}

export interface Driven {
  execute(command: Command): Promise<Executed>;
  brief(): Promise<string>;
  state(): Promise<MissionState>;
  now(): string;
}

/** A step, and why it was refused, if it was. */
export interface Taken {
  step: Step;
  refusal: Problem | undefined;
}

export function isRepeat(step: Step, last: Taken | undefined): boolean {
  return JSON.stringify(step) === JSON.stringify(last?.step);
}

/** A refusal is no news if another writer moved the mission on. If the same step comes back, it never will pass. */
export function unlessRefused(step: Step, last: Taken | undefined): Step {
  return last?.refusal && isRepeat(step, last) ? blocked(last.refusal) : step;
}

/** Takes one step. WAIT is slept through for one poll at most. */
export async function takeStep(
  mission: Driven,
  step: Exclude<Step, { action: "DONE" | "BLOCKED" }>,
  hands: Hands,
): Promise<Taken> {
  const result = await take(mission, step, hands);
  return { step, refusal: result?.ok === false ? result.problems[0] : undefined };
}

async function take(
  mission: Driven,
  step: Exclude<Step, { action: "DONE" | "BLOCKED" }>,
  options: Hands,
): Promise<Executed | undefined> {
  const { measure, signal } = options;
  switch (step.action) {
    case "WAIT":
      await pauseToward(step.until, mission.now(), signal);
      return undefined;
    case "ASSESS": {
      const criteria = (await mission.state()).baseline?.criteria.filter(({ review }) => review === undefined) ?? [];
      const results = await measure(structuredClone(criteria), { signal });
      // Checks that were cut short say nothing about the code.
      return signal?.aborted ? undefined : mission.execute({ ...step.command, results });
    }
    case "SPRINT": {
      const started = await mission.execute(step.command);
      const plan = started.ok ? started.events.find((event) => event.type === "plan.created") : undefined;
      if (!plan) return started;
      const ends = workEnds(await mission.state(), { ts: plan.ts, expires: plan.data.expires });
      const result = await work(mission, { gap: step.gap, sprint: plan.id, ends }, options);
      return mission.execute(closing(await mission.state(), plan.id, result, mission.now()));
    }
    default:
      return mission.execute(step.command);
  }
}

async function work(
  mission: Driven,
  { ends, ...sprint }: { gap: string; sprint: string; ends: string },
  { agent, signal }: Hands,
): Promise<AgentResult> {
  const over = new AbortController();
  const brief = await mission.brief();
  const cutOff = async (): Promise<AgentResult> => {
    const either = AbortSignal.any(signal ? [signal, over.signal] : [over.signal]);
    while (!either.aborted && !hasReached(mission.now(), ends)) await pauseToward(ends, mission.now(), either);
    return signal?.aborted
      ? { outcome: "aborted", note: "The run was stopped." }
      : { outcome: "failed", note: "It ran out of time." };
  };
  const answer = async (): Promise<AgentResult> =>
    readAgentResult(await agent(brief, { ...sprint, signal: over.signal })).result;
  try {
    return await Promise.race([cutOff(), answer()]);
  } catch (error) {
    return { outcome: "aborted", note: error instanceof Error ? error.message : String(error) };
  } finally {
    over.abort();
  }
}
