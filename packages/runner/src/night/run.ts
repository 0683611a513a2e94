import { costWarning } from "@mission-ledger/agents/choose";
import { commandAgents } from "@mission-ledger/agents/command-agents";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { RefusalError } from "@mission-ledger/core/problem";
import { proposalsThatAre } from "@mission-ledger/core/proposals";
import type { AgentRunner } from "@mission-ledger/engine/agent";
import { type Loop, type LoopOptions, withLoop } from "@mission-ledger/engine/loop";
import type { NextStep, RunUpdate, Watch } from "@mission-ledger/engine/workspace";
import type { Home } from "@mission-ledger/project/home/home";
import { lostEventsProblem } from "@mission-ledger/project/repair/lost-events";
import { blocked } from "@mission-ledger/tick/step";
import { openWorkspace } from "./open.ts";

/** Follows tick until DONE or BLOCKED, or until it is interrupted, and says where that leaves the mission. */
export function run(
  home: Home,
  watch: Watch & Pick<LoopOptions, "until">,
  agents: AgentRunner = commandAgents(),
): Promise<NextStep> {
  return inFolder(home, { ...watch, isWholeRun: true }, agents, async (loop) => {
    const first = await loop.next();
    const lost = home.hasOwnLedger && (await lostEventsProblem(home));
    if (lost) return { ...first, step: blocked(lost) };
    const warning = first.state.approval && costWarning(first.state.approval.mission);
    if (warning) watch.tell({ type: "warning", text: warning });
    await loop.prepare();
    return loop.follow();
  });
}

/** One sprint, for a loop of the caller's own. Gives the events that it appended. */
export function runOneSprint(home: Home, watch: Watch, override: string[]): Promise<LedgerEvent[]> {
  const events: LedgerEvent[] = [];
  const tell = (update: RunUpdate): unknown => {
    if (update.type === "appended") events.push(...update.events);
    return watch.tell(update);
  };
  return inFolder(home, { ...watch, tell }, commandAgents(override), async (loop) => {
    await home.approvedState();
    // A sprint that an earlier call left waiting has now landed, and that is this call's work.
    if (events.some((event) => event.type === "sprint.closed" && event.data.landed)) return events;
    events.length = 0;
    await loop.prepare();
    if (events.some(({ type }) => type === "environment.failed")) return events;
    await loop.sprint(await home.approvedState());
    return events;
  });
}

/** Measures where the mission's workspace does, and records it. */
export function assessOnce(home: Home, watch: Watch): Promise<LedgerEvent[]> {
  return inFolder(home, watch, commandAgents(), async (loop) => loop.assess(await home.approvedState()));
}

/** Takes back the rejected proposals now. A run that is under way, or has sprints left open, does that itself. */
export async function takeBackOnce(home: Home): Promise<LedgerEvent[]> {
  const state = await home.approvedState();
  const events: LedgerEvent[] = [];
  if (proposalsThatAre(state, "rejected").length === 0 || state.sprints.length > 0) return events;
  const tell = (update: RunUpdate): unknown => update.type === "appended" && events.push(...update.events);
  const watch = { signal: new AbortController().signal, tell };
  await inFolder(home, watch, commandAgents(), (loop) => loop.takeBack()).catch((error: unknown) => {
    const [refused] = error instanceof RefusalError ? error.problems : [];
    if (!refused) throw error;
    if (refused.code === "already-running") return;
    const message = `${refused.message} The rejection is recorded, and the next run takes the proposal back.`;
    throw new RefusalError({ ...refused, message });
  });
  return events;
}

/** Does some work while no run can start, once all that a killed one left is on the branch. */
export async function whileIdle<Value>(home: Home, watch: Watch, work: () => Promise<Value>): Promise<Value> {
  const agents = commandAgents();
  // It is a run's end that writes the ledger home.
  await inFolder(home, watch, agents, async () => undefined);
  return inFolder(home, watch, agents, work);
}

function inFolder<Value>(
  home: Home,
  watch: Watch & Pick<LoopOptions, "isWholeRun">,
  agents: AgentRunner,
  work: (loop: Loop) => Promise<Value>,
): Promise<Value> {
  const { store, ledger, now, idSeed, isAgent } = home;
  const over = { store, ledger, now, idSeed, isAgent, agents, ...watch };
  return withLoop({ ...over, workspace: (context) => openWorkspace(home, context) }, work);
}
