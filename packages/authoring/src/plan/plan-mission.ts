import { commandAgents } from "@mission-ledger/agents/command-agents";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { agentWithDefaults } from "@mission-ledger/core/read-mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import type { Watch } from "@mission-ledger/engine/workspace";
import { refuseIfMissionExists } from "@mission-ledger/project/mission-file/write";
import { type Initialised, propose, writeProposal } from "../init/init.ts";
import { draftMission } from "./draft.ts";
import { type Plan, withItems } from "./plan.ts";

export interface Planning extends Watch {
  /** Where the project is installed, which on a new branch is not where the mission goes. */
  cwd: string;
  plan: Plan;
  /** In place of the first that is installed. */
  agent: WrittenMission["agent"];
  now(): string;
  /** Called before an agent starts drafting. */
  onDraft(): void;
}

/** Writes a mission in `root`, of the project's own checks and the plan's criteria. Throws a `RefusalError`. */
export async function planMission(root: string, planning: Planning): Promise<Initialised & { tests: string[] }> {
  const { cwd, plan } = planning;
  refuseIfMissionExists(root);
  const proposed = await propose(cwd);
  const starter = { ...proposed.mission, agent: planning.agent ?? proposed.mission.agent };
  const { checklist } = plan;
  const { mission, notes, tests } = checklist
    ? { ...(await withItems(starter, { ...plan, checklist }, { cwd, root })), tests: [] }
    : await draft(root, starter, planning);
  return { ...writeProposal(root, { ...proposed, mission, notes: [...notes, ...proposed.notes] }), tests };
}

function draft(root: string, starter: WrittenMission, planning: Planning): ReturnType<typeof draftMission> {
  const { signal, tell, plan, now, onDraft } = planning;
  const { agent } = starter;
  if (agent === undefined || Array.isArray(agent)) {
    const message =
      "This plan is no checklist, so an agent must draft its criteria, and none is installed. Name one with --agent.";
    throw new RefusalError(problem("no-agent", message));
  }
  onDraft();
  const spec = agentWithDefaults(agent);
  return draftMission({ signal, tell, root, plan, starter, agents: commandAgents(), spec, now });
}
