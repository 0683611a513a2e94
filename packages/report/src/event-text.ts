import { FORMAT_VERSION, type MissionEvent } from "@mission-ledger/core/event";
import { observationOf } from "@mission-ledger/core/reduce/recent";
import { listed, shortId } from "@mission-ledger/core/words";
import { oneLine } from "./plain.ts";
import { shortened, showObservation } from "./values.ts";

/** One event, in one line for people. */
export function eventText(event: MissionEvent): string {
  return oneLine(event.v === FORMAT_VERSION ? sentence(event) : `${event.type}, of a newer format`);
}

function sentence(event: MissionEvent): string {
  const id = shortId(event.id);
  const by = event.actor.name ?? event.actor.role;
  const because = (reason: string | undefined): string => (reason ? `: ${shortened(reason, 200)}` : ".");
  switch (event.type) {
    case "baseline.set":
      return `Baseline ${id} set: ${listed(event.data.criteria.map((one) => one.id))}. Files pinned: ${Object.keys(event.data.pins).length}.`;
    case "mission.approved":
      return `Mission approved by ${by}${because(event.data.reason)}`;
    case "state.assessed": {
      const { results, changedPins } = event.data;
      if (changedPins.length > 0) return `Report ${id} is void, since protected files changed: ${listed(changedPins)}.`;
      return `Measured: ${listed(results.map((result) => `${result.criterion} ${showObservation(observationOf(result))}`))}.`;
    }
    case "eval.made": {
      const gaps = event.data.gaps.map((gap) => (gap.kind === "regression" ? `${gap.id} (regression)` : gap.id));
      return `Eval ${id}, for ${event.data.goal ? `goal ${shortId(event.data.goal)}` : "the mission"}: ${event.data.met ? "met" : listed(gaps)}.`;
    }
    case "goal.derived":
      return `Goal ${id} derived: ${listed(event.data.gaps)}.`;
    case "intent.created":
      return `Intent ${id} for ${event.data.gap}${because(event.data.target)}`;
    case "plan.created":
      return `Sprint ${id} opened, until ${event.data.expires}.`;
    case "sprint.closed":
      return `Sprint ${shortId(event.data.sprint)} closed as ${event.data.outcome}${because(event.data.note)}`;
    case "goal.met":
      return `Goal ${shortId(event.data.goal)} met.`;
    case "goal.retired":
      return `Goal ${shortId(event.data.goal)} retired${event.data.open.length > 0 ? `, still failing: ${listed(event.data.open)}` : ""}.`;
    case "block.lifted":
      return `${by} lifted a block, granting ${event.data.grant}.`;
    case "mission.stopped":
      return `Stopped by ${by}${because(event.data.reason)}`;
    case "mission.resumed":
      return `Resumed by ${by}.`;
    case "review.accepted":
      return `${by} accepted ${event.data.criterion}${because(event.data.reason)}`;
    case "review.rejected":
      return `${by} rejected ${event.data.criterion}${because(event.data.reason)}`;
    default:
      return `${event.type} ${shortened(JSON.stringify(event.data ?? {}), 200)}`;
  }
}
