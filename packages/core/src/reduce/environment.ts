import { brokenEnvironment } from "../environment.ts";
import type { EventOf } from "../event.ts";
import { present } from "../gates/gate.ts";
import { isSame } from "../same.ts";
import type { EventData } from "../schema/events.ts";
import type { ApprovedMission } from "../schema/mission.ts";
import type { Environment, MissionState } from "../state.ts";

export function environmentFailed(state: MissionState, { ts, data }: EventOf<"environment.failed">): void {
  const { first = ts, failures = 0 } = state.environment ?? {};
  const { failing, commit, output, blocks } = data;
  const status: Environment["status"] = blocks ? "blocked" : "waiting";
  state.environment = present({ status, first, newest: ts, failures: failures + 1, failing, commit, output });
}

/** After a block a person has stepped in, so the clock starts again. */
export function environmentRecovered(state: MissionState): void {
  if (state.environment?.status === "waiting") state.environment.status = "recovered";
  else if (state.environment?.status === "blocked") delete state.environment;
}

/** The next report is believed, and what fails in it is a gap. */
export function environmentLifted(state: MissionState): void {
  const broken = brokenEnvironment(state);
  if (!broken) return;
  broken.status = "lifted";
  state.seen += 1;
}

/** No run records a report while the environment is broken. One from elsewhere ends the wait. */
export function environmentMeasured(state: MissionState, { confirm, results }: EventData<"state.assessed">): void {
  if (state.isSetupUntried) delete state.isSetupUntried;
  const isMet = confirm === true && results.every(({ passed }) => passed);
  if (state.environment && (isMet || state.environment.status !== "recovered")) delete state.environment;
}

export function environmentWorkedIn(state: MissionState): void {
  if (state.environment?.status === "recovered") delete state.environment;
}

/** An approval may mend the environment. Under another `setup`, no commit is known to have worked. */
export function environmentApproved(state: MissionState, mission: ApprovedMission): void {
  const before = state.approval?.mission;
  if (state.environment?.status !== "lifted") delete state.environment;
  if (state.report && !isSame(before?.setup, mission.setup)) state.isSetupUntried = true;
}
