import { relative } from "node:path";
import { oneLine } from "@mission-ledger/core/plain";
import { shortened } from "@mission-ledger/core/words";
import { listMissions } from "@mission-ledger/project/home/find";
import { lookAtRun } from "@mission-ledger/runner/night/presence";
import { status } from "@mission-ledger/views/status";
import { verdictOf } from "@mission-ledger/views/status-words";
import { titleOf } from "@mission-ledger/views/values";
import type { Call } from "../call.ts";
import { homeAt } from "../home.ts";
import { sourceOf } from "../read-source.ts";
import type { Answer } from "../spec.ts";
import { table } from "../table.ts";

export async function list(call: Call): Promise<Answer> {
  const missions = [];
  for (const { name, branch, ...place } of await listMissions(call.cwd)) {
    const home = homeAt(call, place);
    const { state, step } = await sourceOf(home).next();
    const now = status(state, step, lookAtRun(home, state.sprints));
    const archived = place.archive !== undefined;
    const unmet = step.action === "DONE" ? "Finished" : "Finished, unmet";
    // A ledger that can't be read says nothing of how its mission ended.
    const verdict = archived && state.approval ? unmet : verdictOf(now).headline;
    missions.push({
      name,
      mission: now.mission,
      branch: branch ?? null,
      directory: home.missionFolder,
      archived,
      verdict,
      step,
    });
  }
  const rows = missions.map(({ name, verdict, directory, mission }) =>
    [name, verdict, relative(call.cwd, directory) || ".", shortened(oneLine(titleOf(mission ?? "")), 60)].map(oneLine),
  );
  return { json: { missions }, text: table(rows) || "There is no mission here." };
}
