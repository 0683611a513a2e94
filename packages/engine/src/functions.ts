import { roundedUsd, totalUsage } from "@mission-ledger/core/budget";
import { isOpinion, kindOf } from "@mission-ledger/core/method";
import { type Command, type CommandOf, commandFields, type Reading } from "@mission-ledger/core/schema/commands";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { hasReached } from "@mission-ledger/core/time";
import { hasSprintSinceVerdict } from "@mission-ledger/core/votes";
import type { Store } from "@mission-ledger/store/store";
import { pauseToward } from "@mission-ledger/system/pause";
import type { AgentResult, AgentRun, AgentRunner, Task } from "./agent.ts";
import { cutShort, readAgentResult } from "./agent-result.ts";
import { type ReadingContext, takeReadings, takeVotes } from "./readings.ts";
import type { Workspace, WorkspaceFactory } from "./workspace.ts";

// A program's own functions, as the agent and the workspace of a loop.

/** How long an agent has to return its cost once its signal has aborted. */
const GRACE_MS = 2000;

/** What an agent is told beside its brief. */
export interface SprintContext {
  gap: string;
  sprint: string;
  /** Aborts when the time is up or the run is stopped. The sprint closes once the agent has returned, or after two seconds. */
  signal: AbortSignal;
  /** Adds to the sprint's cost, which then counts even if the agent never returns. A cost that it returns is its total. */
  spend(usage: { usd?: number | undefined; tokens?: number | undefined }): void;
  /** With a workspace: the folder to work in. That is a private checkout, never the mission's own folder. */
  directory?: string | undefined;
  /** With a workspace: what to add to the environment of commands that run there. */
  env?: Record<string, string | undefined> | undefined;
  /** The mission's agent whose turn it is, as the mission has it. */
  agent?: unknown;
  /** `judge` if the brief asks for a verdict, to be returned as the `note`. */
  role?: string | undefined;
}

/** Does one sprint's work. Throwing is an abort. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function that returns nothing is an agent too
export type Agent = (brief: string, context: SprintContext) => Promise<AgentResult | void> | AgentResult | void;

/**
 * Gives one new reading for each of the criteria. For one report it may be called again, with those that need more.
 * Reviews are left out: the ledger decides those. So are judged criteria, unless their judge is to be asked.
 */
export type Measure = (
  criteria: Criterion[],
  context: { signal: AbortSignal | undefined },
) => Promise<Reading[]> | Reading[];

/** A mission that names a `judge` gets that one from `others`, since a worker must not judge its own work by accident. */
export function functionAgent(agent: Agent, others?: AgentRunner): AgentRunner {
  return {
    check: () => undefined,
    run: (task) => (others && task.role === "judge" && task.mission?.judge ? others.run(task) : call(agent, task)),
  };
}

async function call(agent: Agent, task: Task): Promise<AgentRun> {
  const { gap, sprint, ends, now, signal, place, role, spec } = task;
  const over = new AbortController();
  const cutOff = async (): Promise<AgentRun> => {
    const either = AbortSignal.any([signal, over.signal]);
    while (!either.aborted && !hasReached(now(), ends)) await pauseToward(ends, now(), either);
    return signal.aborted ? cutShort("The run was stopped.") : { outcome: "failed", findings: [{ kind: "timeout" }] };
  };
  let spent: Usage = {};
  const spend = (usage: Usage): void => {
    spent = totalUsage([spent, readAgentResult(usage).result]);
    place.spent?.(spent);
  };
  const answer = async (): Promise<AgentRun> => {
    const given = await agent(task.brief("return-value"), {
      gap,
      sprint,
      signal: over.signal,
      spend,
      ...(place.directory !== undefined && { directory: place.directory, env: place.env }),
      agent: structuredClone(spec),
      role,
    });
    const { result } = readAgentResult(given);
    return role === "judge" ? { ...result, answer: result.note ?? JSON.stringify(given) } : result;
  };
  let returned: AgentRun | undefined;
  const cost = (): Usage => larger(spent, returned ?? {});
  const cut = cutOff();
  const ended = answer()
    .catch((error): AgentRun => {
      // What it throws on being cut off is no note of its work.
      const note = error instanceof Error ? error.message : String(error);
      return { outcome: "aborted", note: over.signal.aborted ? undefined : note };
    })
    .then((run) => (returned = run));
  const run = await Promise.race([cut, ended]).finally(() => over.abort());
  if (!returned) await withinGrace(ended);
  const counted = cost();
  if (!returned) place.windsDown?.(ended.then(() => beyond(counted, cost())));
  return { ...run, note: returned?.note, learned: returned?.learned, ...counted };
}

function withinGrace(ended: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, GRACE_MS);
    void ended.then(resolve).finally(() => clearTimeout(timer));
  });
}

function larger(one: Usage, other: Usage): Usage {
  const of = (a: number | undefined, b: number | undefined): number | undefined =>
    a === undefined ? b : Math.max(a, b ?? 0);
  return { usd: of(one.usd, other.usd), tokens: of(one.tokens, other.tokens) };
}

function beyond(counted: Usage, { usd = 0, tokens = 0 }: Usage): Usage {
  return {
    usd: roundedUsd(usd - (counted.usd ?? 0)) || undefined,
    tokens: tokens - (counted.tokens ?? 0) || undefined,
  };
}

/** The workspace of a mission that has no files: nothing is pinned, committed or rolled back. */
export function noFiles(measure: Measure): WorkspaceFactory {
  /** What agents have spent since their sprints closed. */
  const late: Usage[] = [];
  return ({ signal, tell, now }): Workspace => ({
    missionFile: async () => undefined,
    observe: async (_state, observed) => observed,
    recover: async () => [],
    prepare: async () => ({ isOutdated: false }),
    measure: async (state, occasion) => {
      const criteria = state.baseline.criteria.filter((criterion) => kindOf(criterion) !== "review");
      for (const { id } of criteria) tell({ type: "measuring", criterion: id });
      const results = await measureWith(measure, { state, occasion, signal, now });
      // Checks that were cut short say nothing about the code.
      return signal.aborted ? undefined : { type: "assess", results };
    },
    begin: async () => ({ windsDown: (ended) => void ended.then((usage) => late.push(usage)) }),
    finish: async () => ({ usage: totalUsage(late.splice(0)) }),
    forget: async () => undefined,
    close: async () => undefined,
  });
}

/** Calls a program's `measure` as often as core's rules ask. An answer with a mistake goes to the gate as it is. */
export async function measureWith(measure: Measure, context: ReadingContext): Promise<Reading[]> {
  const { state, signal } = context;
  const criteria = state.baseline?.criteria ?? [];
  const mistaken: Reading[][] = [];
  const read = async (asked: Criterion[]): Promise<Reading[]> => {
    if (mistaken.length > 0) return [];
    const given = await measure(structuredClone(asked), { signal });
    const unread = new Set(criteria.map(({ id }) => id));
    const isSound = commandFields.assess.results.safeParse(given).data?.every((one) => unread.delete(one.criterion));
    if (!isSound) mistaken.push(given);
    return isSound ? given : [];
  };
  const readings = await takeReadings(
    context,
    criteria.filter((one) => !isOpinion(one)),
    read,
  );
  const judges = { ask: read, hasCodeChanged: ({ id }: Criterion) => hasSprintSinceVerdict(state, id) };
  const verdicts = await takeVotes(
    context,
    criteria.filter((one) => kindOf(one) === "judge"),
    readings,
    judges,
  );
  return mistaken.length > 0 ? (mistaken[0] as Reading[]) : [...readings, ...verdicts];
}

/** A mission's folder, with its guards and its agents. `missionFolder` in `mission-ledger/runner` makes one. */
export interface MissionFolder {
  readonly directory: string;
}

/** What a `MissionFolder` holds. It is kept out of the public type, which would freeze it. */
export interface FolderParts extends MissionFolder {
  workspace: WorkspaceFactory;
  agents: AgentRunner;
  /** The command that approves the folder's mission file as it stands. Throws a `RefusalError` if there is none. */
  approval(store: Store, request: ApprovalRequest): Promise<Command>;
}

/** What a person says in an approval. The rest is read from the folder. */
export type ApprovalRequest = Pick<CommandOf<"approve" | "newBaseline">, "type" | "by" | "reason" | "resetBudget">;

/** The workspace and the agents that a program asked for. */
export function partsOf(
  given: { measure: Measure; agent: Agent } | { workspace: MissionFolder; agent?: Agent | undefined },
): Pick<FolderParts, "workspace" | "agents"> {
  // A program that measures for itself may have a `workspace` of its own among its options.
  const { measure, agent, workspace: folder } = given as { measure: Measure; agent: Agent; workspace?: FolderParts };
  if (typeof folder?.workspace !== "function") return { workspace: noFiles(measure), agents: functionAgent(agent) };
  return { workspace: folder.workspace, agents: given.agent ? functionAgent(agent, folder.agents) : folder.agents };
}
