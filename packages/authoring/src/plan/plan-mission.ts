import { commandAgents } from "@mission-ledger/agents/command-agents";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { agentWithDefaults } from "@mission-ledger/core/read-mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import type { Watch } from "@mission-ledger/engine/workspace";
import { addToMissionFile } from "@mission-ledger/project/mission-file/add";
import { loadMissionFile } from "@mission-ledger/project/mission-file/load";
import { refuseIfMissionExists } from "@mission-ledger/project/mission-file/write";
import { type Initialised, propose, summaryOf, writeProposal } from "../init/init.ts";
import { type Drafted, draftMission } from "./draft.ts";
import { withFlakeConfirmed } from "./flake.ts";
import { type LeastCost, leastCost } from "./least-cost.ts";
import { type Plan, withItems, withRequest } from "./plan.ts";

export interface Planning extends Watch {
  /** Where the project is installed, which on a new branch is not where the mission goes. */
  cwd: string;
  plan: Plan;
  /** In place of the first that is installed. For a mission that is there already, it only plans. */
  agent: WrittenMission["agent"];
  /** A run will follow, so a mission whose agent can't start is refused before it is planned. */
  willRun?: boolean;
  now(): string;
  /** Called before an agent starts drafting. */
  onDraft(): void;
}

/** What `plan` wrote. Of a mission that was there already, only what it added. */
export interface Planned extends Initialised, Pick<Drafted, "tests"> {
  least: LeastCost;
}

/** Writes a mission in `root`, of the project's own checks and the plan's criteria. Throws a `RefusalError`. */
export async function planMission(root: string, planning: Planning): Promise<Planned> {
  refuseIfMissionExists(root);
  const proposed = await propose(planning.cwd);
  const starter = { ...proposed.mission, agent: planning.agent ?? proposed.mission.agent };
  const { mission, notes, tests, failing } = await planned(root, starter, planning, false);
  const made = writeProposal(root, { ...proposed, mission, notes: [...notes, ...proposed.notes] });
  return { ...made, tests, least: leastCost(made.criteria, made.criteria, failing) };
}

/** Adds the plan's criteria to the mission in `root`, and changes nothing that it has. Throws a `RefusalError`. */
export async function addToMission(root: string, planning: Planning): Promise<Planned> {
  const { written } = loadMissionFile(root);
  const starter = { ...written, agent: planning.agent ?? written.agent };
  const { mission, notes, tests, failing } = await planned(root, starter, planning, true);
  const added = {
    criteria: mission.criteria.slice(written.criteria.length),
    protect: mission.protect?.slice(written.protect?.length),
    constraints: mission.constraints?.slice(written.constraints?.length),
    context: mission.context?.slice(written.context?.length),
  };
  return {
    ...summaryOf({ mission: written.mission, ...added }),
    path: addToMissionFile(root, added),
    kinds: [],
    notes,
    tests,
    least: leastCost(mission.criteria, added.criteria, failing),
  };
}

async function planned(root: string, starter: WrittenMission, planning: Planning, isAdding: boolean): Promise<Drafted> {
  const { cwd, signal, tell, plan, now, onDraft } = planning;
  const place = { cwd, root, isAdding };
  // A list of agents ends in the strongest.
  const agent = [starter.agent].flat().at(-1);
  const spec = agent && agentWithDefaults(agent);
  if (planning.willRun) {
    if (!spec) throw noAgent("A mission needs an agent");
    commandAgents().check(spec);
  }
  if (plan.checklist) {
    const { mission, notes } = withItems(starter, { ...plan, checklist: plan.checklist }, isAdding);
    const confirmed = withFlakeConfirmed(mission, plan.text, starter.criteria);
    return { mission: await withRequest(confirmed, plan, place), notes, tests: [], failing: [] };
  }
  if (!spec) throw noAgent("This plan is no checklist, so an agent must draft its criteria");
  onDraft();
  const drafted = await draftMission({
    signal,
    tell,
    root,
    plan,
    starter,
    isAdding,
    agents: commandAgents(),
    spec,
    now,
  });
  return { ...drafted, mission: await withRequest(drafted.mission, plan, place) };
}

function noAgent(why: string): RefusalError {
  return new RefusalError(problem("no-agent", `${why}, and none is installed. Name one with --agent.`));
}
