import { DEFAULT_POLICY } from "@mission-ledger/core/defaults";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";

const FLAKY =
  /\bflak(?:e?y|iness)\b|\b(?:intermittent|sporadic|random)(?:al)?(?:ly)? fail|\bfails? (?:intermittently|sporadically|randomly|at random)\b|\b(?:test|CI) flakes?\b|\bflakes? in\b/i;

/**
 * A flaky test may well pass when the mission begins, and would then never be a gap. So if the request opens by naming a
 * flake, the checks that are to show it mended must pass many times running, whether or not the planner thought of that.
 */
export function withFlakeConfirmed(mission: WrittenMission, request: string, own: Criterion[]): WrittenMission {
  const { criteria } = mission;
  const opening = request.trim().split(/\n\s*\n/, 1)[0] ?? "";
  if (!FLAKY.test(opening) || criteria.some(({ confirm = 1 }) => confirm > 1)) return mission;
  const checks = criteria.filter(({ check }) => check !== undefined);
  const added = checks.filter(({ id }) => !own.some((one) => one.id === id));
  const chosen = added.length > 0 ? added : checks.filter(({ id, junit }) => junit !== undefined || /test/i.test(id));
  const confirm = DEFAULT_POLICY.confirmRuns;
  return { ...mission, criteria: criteria.map((one) => (chosen.includes(one) ? { ...one, confirm } : one)) };
}
