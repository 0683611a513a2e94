import { agentsOf } from "@mission-ledger/core/approval";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { AgentSpec, ApprovedMission } from "@mission-ledger/core/schema/mission";
import which from "which";
import type { Launch, Preset, PresetRequest } from "./preset.ts";
import { PRESETS } from "./presets.ts";

function presetOf(spec: AgentSpec | undefined): Preset | undefined {
  const name = typeof spec === "object" ? "use" in spec && spec.use : spec?.trim().toLowerCase();
  return name && Object.hasOwn(PRESETS, name) ? PRESETS[name] : undefined;
}

export function isInstalled({ program }: Preset): boolean {
  return which.sync(program, { nothrow: true }) !== null;
}

/** How to start an agent. Throws a `RefusalError` before a sprint is spent on one that can't run. */
export function launcherFor(spec: AgentSpec | undefined): (request: Omit<PresetRequest, "args">) => Launch {
  const preset = presetOf(spec);
  if (!preset) {
    if (typeof spec === "string") return () => ({ command: spec });
    throw new RefusalError(
      problem("no-agent", "The mission names no agent. Add `agent: claude`, `codex`, `pi` or a shell command to it."),
    );
  }
  if (!isInstalled(preset)) {
    throw new RefusalError(
      problem("agent-missing", `The mission's agent, ${preset.program}, is not on the PATH.`, preset.install),
    );
  }
  return (request) => preset.launch({ ...request, args: typeof spec === "object" && "args" in spec ? spec.args : [] });
}

export function costWarning(mission: ApprovedMission): string | undefined {
  const preset = presetOf(agentsOf(mission)[0]);
  if (mission.budget.usd === undefined || preset?.reportsCost) return undefined;
  return preset
    ? `${preset.program} reports no cost, so the budget in usd will never be reached. Budget in tokens or sprints.`
    : "The budget in usd counts only the cost that the agent writes to $MISSION_RESULT. If it reports no cost, that budget is never reached.";
}
