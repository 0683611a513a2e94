import { listMissions } from "@mission-ledger/project/home/find";
import type { Home } from "@mission-ledger/project/home/home";
import type { Step } from "@mission-ledger/tick/step";
import { status } from "@mission-ledger/views/status";
import { verdictOf } from "@mission-ledger/views/status-words";
import { nextStep } from "../step/next-step.ts";
import { lookAtRun } from "../step/presence.ts";

export interface Listed {
  name: string;
  mission: string | null;
  branch: string | null;
  directory: string;
  archived: boolean;
  verdict: string;
  step: Step;
}

/** Where each mission stands that can be reached from a folder. */
export async function listNear(near: Home): Promise<Listed[]> {
  const missions: Listed[] = [];
  for (const { name, branch = null, ...place } of await listMissions(near.root)) {
    const home = near.at(place);
    const { state, step } = await nextStep(home, { peek: true });
    const now = status(state, step, lookAtRun(home, state.sprints));
    const archived = place.archive !== undefined;
    const ending = step.action === "DONE" ? "Finished" : "Finished, unmet";
    // A ledger that can't be read says nothing of how its mission ended.
    const verdict = archived && state.approval ? ending : verdictOf(now).headline;
    missions.push({ name, mission: now.mission, branch, directory: home.missionFolder, archived, verdict, step });
  }
  return missions;
}
