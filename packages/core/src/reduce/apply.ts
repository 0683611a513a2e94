import { inFull } from "../abridged.ts";
import { isKnownFormat, type MissionEvent, type UsersOwnType } from "../event.ts";
import type { MissionState } from "../state.ts";
import { upcast } from "../upcast.ts";
import { baselineSet, blockLifted, missionApproved } from "./approval.ts";
import { environmentFailed, environmentRecovered } from "./environment.ts";
import { goalDerived, goalMet, goalRetired } from "./goal.ts";
import { goOnFrom, recordLanding } from "./landed.ts";
import { checksChanged, proposalAccepted, proposalRejected, proposalReverted } from "./proposals.ts";
import { recorded } from "./recorded.ts";
import { stateAssessed } from "./report.ts";
import { reviewAccepted, reviewRejected } from "./review.ts";
import { intentCreated, planCreated, sprintClosed, sprintWaiting } from "./sprint.ts";
import { gapSkipped, hintGiven, hintsCleared } from "./steering.ts";

/**
 * The reducer. It changes `state` in place, so that must be the caller's own copy.
 * It never changes the event, and it accepts whatever a merge brings together. The approval, baseline, report, eval
 * and each attempt are only ever replaced whole, so one state may share them with the next. Returns the event as it was understood.
 */
export function apply(state: MissionState, stored: MissionEvent): MissionEvent {
  state.seq = stored.seq;
  if (!isKnownFormat(stored)) return stored;
  const event = inFull(state, upcast(state, stored));
  reduce(state, event);
  return event;
}

function reduce(state: MissionState, event: MissionEvent): void {
  switch (event.type) {
    case "baseline.set":
      baselineSet(state, event);
      goOnFrom(state, event);
      break;
    case "mission.approved":
      missionApproved(state, event);
      break;
    case "state.assessed":
      stateAssessed(state, event);
      break;
    case "eval.made":
      state.eval = recorded(event);
      break;
    case "goal.derived":
      goalDerived(state, event);
      break;
    case "intent.created":
      intentCreated(state, event);
      break;
    case "plan.created":
      planCreated(state, event);
      break;
    case "sprint.closed":
      checksChanged(state, event);
      sprintClosed(state, event);
      recordLanding(state, event);
      break;
    case "goal.met":
      goalMet(state, event);
      break;
    case "goal.retired":
      goalRetired(state, event);
      break;
    case "block.lifted":
      blockLifted(state, event);
      break;
    case "mission.stopped":
      state.stops.push(recorded(event));
      break;
    case "mission.resumed":
      state.stops = state.stops.filter(({ id }) => !event.data.frees.includes(id));
      break;
    case "review.accepted":
      reviewAccepted(state, event);
      break;
    case "review.rejected":
      reviewRejected(state, event);
      break;
    case "proposal.accepted":
      proposalAccepted(state, event);
      break;
    case "proposal.rejected":
      proposalRejected(state, event);
      break;
    case "proposal.reverted":
      proposalReverted(state, event);
      goOnFrom(state, event);
      break;
    case "hint.given":
      hintGiven(state, event);
      break;
    case "hints.cleared":
      hintsCleared(state, event);
      break;
    case "environment.failed":
      environmentFailed(state, event);
      break;
    case "environment.recovered":
      environmentRecovered(state);
      break;
    case "gap.skipped":
      gapSkipped(state, event);
      break;
    case "sprint.waiting":
      sprintWaiting(state, event);
      break;
    default:
      event.type satisfies UsersOwnType;
  }
}
