import { KNOWN_AGENTS } from "@mission-ledger/agents/choose";
import { commandAgents } from "@mission-ledger/agents/command-agents";
import { onBranch } from "@mission-ledger/authoring/branch";
import { propose, writeProposal } from "@mission-ledger/authoring/init/init";
import { draftMission } from "@mission-ledger/authoring/plan/draft";
import { type Plan, readPlan, withItems } from "@mission-ledger/authoring/plan/plan";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { agentWithDefaults } from "@mission-ledger/core/read-mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { activeGoal } from "@mission-ledger/hosts/resolve";
import { parseMissionFile } from "@mission-ledger/project/mission-file/parse";
import { refuseIfMissionExists } from "@mission-ledger/project/mission-file/write";
import { terms } from "@mission-ledger/session/goal-text";
import type { Call } from "../call.ts";
import { UsageError } from "../call.ts";
import { say } from "../output.ts";
import { interruptedExit, watchSignals } from "../signals.ts";
import type { Answer } from "../spec.ts";
import { proposal } from "./init.ts";

export async function plan(call: Call): Promise<Answer> {
  const { cwd, now, args } = call;
  const asked = args[0] === undefined ? await sessionPlan(cwd) : readPlan(cwd, args[0]);
  const named = call.flag("agent") ? agentNamed(call.required("agent").trim()) : undefined;
  const watch = watchSignals();
  const write = onBranch(cwd, call.text("branch"), async (root) => {
    refuseIfMissionExists(root);
    const proposed = await propose(cwd);
    const agent = named ?? proposed.mission.agent;
    const starter = { ...proposed.mission, agent };
    const { checklist } = asked;
    const planned = checklist
      ? { ...(await withItems(starter, { ...asked, checklist }, { cwd, root })), tests: [] }
      : await draft();
    const notes = [...planned.notes, ...proposed.notes];
    return { ...writeProposal(root, { ...proposed, mission: planned.mission, notes }), tests: planned.tests };

    function draft(): ReturnType<typeof draftMission> {
      if (agent === undefined || Array.isArray(agent)) {
        const message =
          "This plan is no checklist, so an agent must draft its criteria, and none is installed. Name one with --agent.";
        throw new RefusalError(problem("no-agent", message));
      }
      say("An agent is drafting the criteria, in a private checkout. That takes a few minutes.");
      const spec = agentWithDefaults(agent);
      return draftMission({ ...watch, root, plan: asked, starter, agents: commandAgents(), spec, now });
    }
  });
  try {
    return await proposal(call, await write);
  } catch (error) {
    if (!watch.signal.aborted) throw error;
    return { exit: interruptedExit(watch) };
  }
}

/** A known agent's name, an entry such as `{ acp: COMMAND }` as a mission file has it, or else a shell command. */
function agentNamed(text: string): WrittenMission["agent"] {
  if (!/^\{\s*["']?\w+["']?\s*:/.test(text))
    return KNOWN_AGENTS.find(({ name }) => name === text.toLowerCase())?.agent ?? text;
  const parsed = parseMissionFile(`{ mission: m, criteria: [{ id: c, review: r }], agent: ${text} }`);
  if ("errors" in parsed)
    throw new UsageError("--agent takes { use: PRESET, args: […] } or { acp: COMMAND, allow: […] }.");
  return parsed.written.agent;
}

async function sessionPlan(cwd: string): Promise<Plan> {
  const goal = await activeGoal(cwd);
  if (goal) return { text: terms(goal) };
  throw new UsageError(
    "Give a FILE or TEXT. With neither, it starts from a session's goal, and no single session here has one.",
  );
}
