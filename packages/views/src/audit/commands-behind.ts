import type { EventOf } from "@mission-ledger/core/event";
import { asWritten } from "@mission-ledger/core/read-mission";
import type { Command } from "@mission-ledger/core/schema/commands";
import { type EventType, eventData } from "@mission-ledger/core/schema/events";

/** The commands that could have written an event, the likeliest first. */
export function commandsBehind(event: EventOf<EventType>): Command[] {
  // With no name the gate refuses a person's command, as it should.
  const by = event.actor.name ?? "";
  switch (event.type) {
    case "baseline.set": {
      const { criteria, protect, pins, ignoreRules, commit } = eventData[event.type].parse(event.data);
      return [
        {
          type: "newBaseline",
          by,
          mission: { mission: "any", criteria, protect },
          pins,
          ignoreRules,
          commit,
        },
      ];
    }
    case "mission.approved": {
      const { mission, reason, file, resetBudget } = eventData[event.type].parse(event.data);
      return [{ type: "approve", by, mission: asWritten(mission), reason, file, resetBudget }];
    }
    case "state.assessed": {
      const { pinsUnchecked, changedPins, ...report } = eventData[event.type].parse(event.data);
      return [{ type: "assess", ...report, ...(!pinsUnchecked && { changedPins }) }];
    }
    case "eval.made":
      return [{ type: "evaluate", state: event.data.state, goal: event.data.goal }];
    case "goal.derived": {
      const { eval: source, gaps } = event.data;
      const choice = event.actor.role === "human" ? { pick: gaps, by } : { top: gaps.length };
      return [{ type: "deriveGoal", eval: source, ...choice }];
    }
    case "intent.created": {
      const { goal, gap, extra } = event.data;
      if (extra) return [{ type: "newIntent", goal, gap }];
      return [
        { type: "startSprint", goal, gap },
        { type: "createIntents", goal },
        { type: "skipSprint", goal, gap },
      ];
    }
    case "plan.created": {
      const { expires, agent: _chosen, usd: _share, ...start } = eventData[event.type].parse(event.data);
      return [expires === event.ts ? { type: "skipSprint", intent: start.intent } : { type: "startSprint", ...start }];
    }
    case "sprint.closed": {
      const { outcome, ...close } = eventData[event.type].parse(event.data);
      return outcome === "skipped" ? [] : [{ type: "closeSprint", outcome, ...close }];
    }
    case "goal.met":
      return [{ type: "closeGoal", goal: event.data.goal, eval: event.data.eval }];
    case "goal.retired":
      return [{ type: "retireGoal", goal: event.data.goal, eval: event.data.eval }];
    case "block.lifted":
      return [{ type: "lift", by, goal: event.data.goal ?? undefined }];
    case "mission.stopped":
      return [{ type: "stop", by: event.actor.name, reason: event.data.reason }];
    case "mission.resumed":
      return [{ type: "resume", by, reason: event.data.reason }];
    case "review.accepted":
      return [{ type: "accept", by, criterion: event.data.criterion, reason: event.data.reason }];
    case "review.rejected":
      return [{ type: "reject", by, criterion: event.data.criterion, reason: event.data.reason }];
    case "proposal.accepted":
      return [{ type: "accept", by, sprint: event.data.sprint, reason: event.data.reason }];
    case "proposal.rejected":
      return [{ type: "reject", by, sprint: event.data.sprint, reason: event.data.reason }];
    case "proposal.reverted":
      return [{ type: "revertProposal", ...eventData[event.type].parse(event.data) }];
    case "hint.given":
      return [{ type: "hint", by, text: event.data.text, gap: event.data.gap }];
    case "hints.cleared":
      return [{ type: "clearHints", by }];
    case "environment.failed": {
      const { tries, commit, output, atStart } = eventData[event.type].parse(event.data);
      return [{ type: "tryEnvironment", tries, commit, output, atStart }];
    }
    case "environment.recovered":
      return [{ type: "tryEnvironment", ...eventData[event.type].parse(event.data) }];
    case "gap.skipped":
      return [{ type: "skipGap", by, gap: event.data.gap }];
    case "sprint.waiting":
      return [{ type: "waitToLand", ...eventData[event.type].parse(event.data) }];
  }
}
