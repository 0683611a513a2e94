import { KNOWN_AGENTS } from "@mission-ledger/agents/choose";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { unusedName } from "@mission-ledger/project/home/find";

const STATEMENT =
  "A maintainer would merge the whole change. All that was asked for is there, nothing special-cases a check, and nothing is dead or done twice.";

/** Adds a final review, unless the agent is a shell command, which may know nothing of judging. */
export function withFinalReview(mission: WrittenMission): WrittenMission {
  const { agent, criteria } = mission;
  const canJudge = typeof agent === "object" || KNOWN_AGENTS.some((known) => known.agent === agent);
  if (!canJudge) return mission;
  const taken = criteria.map(({ id }) => id);
  return {
    ...mission,
    criteria: [...criteria, { id: unusedName("final-review", taken), judge: STATEMENT, after: "all" }],
  };
}
