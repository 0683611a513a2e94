import { missionGaps, resultFor } from "@mission-ledger/core/gaps";
import { isHeld } from "@mission-ledger/core/hold";
import { trendOf } from "@mission-ledger/core/reduce/recent";
import { goalInFlight, type MissionState, type Spent } from "@mission-ledger/core/state";
import type { Step } from "@mission-ledger/tick/step";
import { oneLine } from "./plain.ts";
import { stepCommand, stepLine } from "./step-text.ts";

export interface CriterionStatus {
  id: string;
  passed: boolean | null;
  first: number | null;
  value: number | null;
  target: string | null;
  held: boolean;
}

/** Where a mission stands. */
export interface Status {
  mission: string | null;
  step: Step;
  criteria: CriterionStatus[];
  goal: { id: string; gaps: string[] } | null;
  spent: Spent;
}

export function status(state: MissionState, step: Step): Status {
  const results = state.report?.baseline === state.baseline?.id ? state.report?.results : undefined;
  const held = missionGaps(state, results ?? []).filter((gap) => isHeld(state, gap));
  const criteria = (state.baseline?.criteria ?? []).map(({ id, target = null }): CriterionStatus => {
    const { passed = null, value = null } = resultFor(results, id) ?? {};
    const first = trendOf(state, id)?.first;
    return {
      id,
      passed,
      first: typeof first === "number" ? first : null,
      value,
      target,
      held: held.some((gap) => gap.id === id),
    };
  });
  const goal = goalInFlight(state);
  const mission = state.approval?.mission.mission ?? null;
  return {
    mission,
    step,
    criteria,
    goal: goal ? { id: goal.id, gaps: goal.gaps.map(({ id }) => id) } : null,
    spent: state.spent,
  };
}

export function statusText({ mission, step, criteria, spent }: Status): string {
  const rows = criteria.map(({ id, passed, first, value, target, held }) =>
    [passed ? "pass" : "FAIL", oneLine(id), value !== null && `${first} → ${value} (${target})`, held && "held"]
      .filter(Boolean)
      .join("  "),
  );
  return [oneLine(mission ?? ""), stepLine(step), ...rows, `Sprints spent: ${spent.sprints}`, stepCommand(step)]
    .filter(Boolean)
    .join("\n");
}
