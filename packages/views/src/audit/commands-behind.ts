import type { EventOf } from "@mission-ledger/core/event";
import type { Command } from "@mission-ledger/core/schema/commands";
import { type EventType, eventData } from "@mission-ledger/core/schema/events";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";

/** The commands that could have written an event, the likeliest first. */
export function commandsBehind(event: EventOf<EventType>): Command[] {
  // With no name the gate refuses a person's command, as it should.
  const by = event.actor.name ?? "";
  switch (event.type) {
    case "baseline.set": {
      const { criteria, protect, pins, ignoreRules } = eventData[event.type].parse(event.data);
      return [{ type: "newBaseline", by, mission: { mission: "any", criteria, protect }, pins, ignoreRules }];
    }
    case "mission.approved": {
      const { mission, reason, file } = eventData[event.type].parse(event.data);
      return [{ type: "approve", by, mission: mission as WrittenMission, reason, file }];
    }
    case "state.assessed":
      return [{ type: "assess", ...eventData[event.type].parse(event.data) }];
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
      const { expires, ...start } = eventData[event.type].parse(event.data);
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
  }
}
