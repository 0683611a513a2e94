import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import { MAX_CRITERIA } from "@mission-ledger/core/schema/mission-limits";
import { shortened } from "@mission-ledger/core/words";

const LONGEST_VALUE = 200;

/** What differs between two approved missions, a line for each setting. */
export function missionChanges(before: ApprovedMission, after: ApprovedMission): string[] {
  const [was, is] = [settings(before), settings(after)];
  const show = (value: string | undefined): string => shortened(value ?? "(none)", LONGEST_VALUE);
  const changed = [...new Set([...is.keys(), ...was.keys()])].filter((name) => was.get(name) !== is.get(name));
  return changed.map((name) => `${name}: ${show(was.get(name))} → ${show(is.get(name))}`);
}

function settings({ criteria, budget, policy, protect, agent, ...rest }: ApprovedMission): Map<string, string> {
  const under = (prefix: string, values: object): [string, string][] =>
    Object.entries(values).map(([key, value]) => [prefix + key, JSON.stringify(value)]);
  return new Map([
    ...under("", {
      ...rest,
      agent: typeof agent === "object" ? [agent.use, ...agent.args] : agent,
      "agent.allow": typeof agent === "object" ? agent.allow : undefined,
      protect: protect.map(
        ({ path, allowNew, allowEdits, allowKeys }) =>
          `${path}${allowNew ? " (allowNew)" : ""}${allowEdits ? " (allowEdits)" : ""}${allowKeys ? ` (allowKeys: ${allowKeys.join(" ")})` : ""}`,
      ),
      criteria: criteria.map(({ id }) => id),
    }),
    ...criteria.flatMap(({ id, ...criterion }) => under(`criteria.${id}.`, criterion)),
    ...under("budget.", budget),
    ...under("policy.", { ...policy, gapsPerGoal: policy.gapsPerGoal === MAX_CRITERIA ? "all" : policy.gapsPerGoal }),
  ]);
}
