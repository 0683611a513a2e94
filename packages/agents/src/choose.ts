import type { ApprovedState } from "@mission-ledger/core/approval";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import which from "which";
import type { Launch, Preset } from "./preset.ts";
import { PRESETS } from "./presets.ts";

function presetOf({ agent }: ApprovedMission): Preset | undefined {
  const name = typeof agent === "object" ? agent.use : agent?.trim().toLowerCase();
  return name !== undefined && Object.hasOwn(PRESETS, name) ? PRESETS[name] : undefined;
}

export function isInstalled({ program }: Preset): boolean {
  return which.sync(program, { nothrow: true }) !== null;
}

/** How to start the mission's agent, or `override` in its place. Throws a `RefusalError` before a sprint is spent on one that can't run. */
export function chooseLaunch(
  root: string,
  { approval: { mission }, spent }: ApprovedState,
  override: string[] = [],
): Launch {
  // One word may be a whole shell command, as in `sprint exec -- "make fix"`.
  if (override.length > 0) return { command: override.length === 1 ? override.join("") : override };
  const { agent, budget } = mission;
  const preset = presetOf(mission);
  if (!preset) {
    if (typeof agent === "string") return { command: agent };
    throw new RefusalError(
      problem("no-agent", "The mission names no agent. Add `agent: claude`, `codex`, `pi` or a shell command to it."),
    );
  }
  if (!isInstalled(preset)) {
    throw new RefusalError(
      problem("agent-missing", `The mission's agent, ${preset.program}, is not on the PATH.`, preset.install),
    );
  }
  const usdLeft = budget.usd === undefined ? undefined : budget.usd - spent.usd;
  return preset.launch({ root, mission, args: typeof agent === "object" ? agent.args : [], usdLeft });
}

export function costWarning(mission: ApprovedMission): string | undefined {
  const preset = presetOf(mission);
  if (mission.budget.usd === undefined || preset?.reportsCost) return undefined;
  return preset
    ? `${preset.program} reports no cost, so the budget in usd will never be reached. Budget in tokens or sprints.`
    : "The budget in usd counts only the cost that the agent writes to $MISSION_RESULT. If it reports no cost, that budget is never reached.";
}
