import { costWarning } from "@mission-ledger/agents/choose";
import { commandAgents } from "@mission-ledger/agents/command-agents";
import { isVersion2 } from "@mission-ledger/core/approval";
import type { LedgerEvent } from "@mission-ledger/core/event";
import type { AgentRunner } from "@mission-ledger/engine/agent";
import { type Loop, withLoop } from "@mission-ledger/engine/loop";
import type { NextStep, RunUpdate, Watch } from "@mission-ledger/engine/workspace";
import { blocked } from "@mission-ledger/tick/step";
import type { Home } from "@mission-ledger/workspace/home";
import { openWorkspace } from "@mission-ledger/workspace/open";
import { lostEventsProblem } from "@mission-ledger/workspace/repair/lost-events";

/** Follows tick until DONE or BLOCKED, or until it is interrupted, and says where that leaves the mission. */
export function run(home: Home, watch: Watch, agents: AgentRunner = commandAgents()): Promise<NextStep> {
  return inFolder(home, watch, { agents, isOneSprint: false }, async (loop) => {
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
  return inFolder(home, { ...watch, tell }, { agents: commandAgents(override), isOneSprint: true }, async (loop) => {
    const isRecorded = isVersion2(await home.approvedState());
    // A sprint that an earlier call left waiting has now landed, and that is this call's work.
    if (isRecorded && events.some((event) => event.type === "sprint.closed" && event.data.landed)) return events;
    events.length = 0;
    await loop.prepare();
    await loop.sprint(await home.approvedState(), { records: isRecorded });
    return events;
  });
}

/** Measures where the mission's workspace does, and records it. */
export function assessOnce(home: Home, watch: Watch): Promise<LedgerEvent[]> {
  return inFolder(home, watch, { agents: commandAgents(), isOneSprint: true }, async (loop) =>
    loop.assess(await home.approvedState()),
  );
}

/** Does some work while no run can start, once all that a killed one left is on the branch. */
export async function whileIdle<Value>(home: Home, watch: Watch, work: () => Promise<Value>): Promise<Value> {
  const how = { agents: commandAgents(), isOneSprint: true };
  // It is a run's end that writes the ledger home.
  await inFolder(home, watch, how, async () => undefined);
  return inFolder(home, watch, how, work);
}

function inFolder<Value>(
  home: Home,
  watch: Watch,
  { agents, isOneSprint }: { agents: AgentRunner; isOneSprint: boolean },
  work: (loop: Loop) => Promise<Value>,
): Promise<Value> {
  const { store, ledger, now, idSeed, isAgent } = home;
  const over = { store, ledger, now, idSeed, isAgent, agents, ...watch };
  return withLoop({ ...over, workspace: (context) => openWorkspace(home, context, isOneSprint) }, work);
}
