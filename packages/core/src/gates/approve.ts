import { pinsProblem } from "../fresh.ts";
import { problem, refuse } from "../problem.ts";
import { readMission } from "../read-mission.ts";
import { isSame } from "../same.ts";
import type { CommandOf } from "../schema/commands.ts";
import type { EventData } from "../schema/events.ts";
import { faultText } from "../schema/explain.ts";
import type { ApprovedMission } from "../schema/mission.ts";
import type { Baseline, MissionState } from "../state.ts";
import { accept, type Decision, type GateContext, person, present } from "./gate.ts";

type ApprovalCommand = CommandOf<"approve" | "newBaseline">;

/** `approve` keeps the baseline if it can. `newBaseline` always sets one, with the files as they are. */
export function approve(state: MissionState, command: ApprovalCommand, context: GateContext): Decision {
  const read = readMission(command.mission);
  if ("faults" in read)
    return refuse(...read.faults.map((fault) => problem(fault.code ?? "mission-invalid", faultText(fault))));
  const { mission, digest } = read;
  const current = command.type === "approve" ? state.baseline : null;
  // Otherwise raising a budget would bless a gutted test.
  const changed = current && pinsProblem(command.changedPins ?? differingPins(current, command.pins));
  if (changed) return refuse(changed);

  const actor = person(command.by);
  const { write } = context;
  const resetBudget = command.resetBudget || undefined;
  const approval = (baseline: string): EventData<"mission.approved"> => {
    const frees = state.retirements.map(({ goal }) => goal);
    return present({ mission, digest, baseline, frees, reason: command.reason, file: command.file, resetBudget });
  };
  if (current && isSame(current.criteria, mission.criteria) && isSame(current.protect, mission.protect)) {
    return accept(write(actor, "mission.approved", approval(current.id)));
  }
  const baseline = write(actor, "baseline.set", nextBaseline(state.baseline, mission, command));
  return accept(baseline, write(actor, "mission.approved", approval(baseline.id)));
}

function nextBaseline(
  last: Baseline | null,
  mission: ApprovedMission,
  command: ApprovalCommand,
): EventData<"baseline.set"> {
  const { criteria, protect } = mission;
  // A caller that has no files at hand keeps the pins that one with files made.
  const { pins = {}, ignoreRules } = !command.pins && last && isSame(last.protect, protect) ? last : command;
  const { commit } = command;
  return present({ version: (last?.version ?? 0) + 1, criteria, protect, pins, ignoreRules, commit });
}

function differingPins({ pins }: Baseline, now: Record<string, string> | undefined): string[] {
  return now ? Object.keys(pins).filter((path) => now[path] !== pins[path]) : [];
}
