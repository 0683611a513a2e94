import { KNOWN_AGENTS } from "@mission-ledger/agents/choose";
import { type Plan, readPlan } from "@mission-ledger/authoring/plan/plan";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { activeGoal } from "@mission-ledger/hosts/resolve";
import { parseMissionFile } from "@mission-ledger/project/mission-file/parse";
import { terms } from "@mission-ledger/session/goal-text";
import { type Call, UsageError } from "./call.ts";

/** What is to be planned, and by whom. */
export async function planInput(call: Call): Promise<{ plan: Plan; agent: WrittenMission["agent"] }> {
  const { cwd, args } = call;
  const plan = args[0] === undefined ? await sessionPlan(cwd) : readPlan(cwd, args[0], { each: call.flag("each") });
  return { plan, agent: call.flag("agent") ? agentNamed(call.required("agent").trim()) : undefined };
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
