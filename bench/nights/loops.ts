import { openMission } from "@mission-ledger/engine/open-mission";
import { memoryStore } from "@mission-ledger/store/store";
import { MINUTE, Project } from "./project.ts";
import { workspaceOf } from "./workspace.ts";

const BUDGET = 100;
const EVENING = Date.parse("2027-01-04T20:00:00Z");
/** A plain loop never gives up, so somebody ends it. */
const PLAIN_LIMIT_MS = 48 * 60 * MINUTE;

/** `until checks; do agent || sleep 300; done`. With `reverts`, it also undoes a sprint that breaks a check. */
export function plainLoop({ picks, reverts = false }) {
  return (project) => {
    let readings = project.measure();
    while (readings.some(Boolean)) {
      if (project.sprints >= BUDGET || project.ms > PLAIN_LIMIT_MS) return false;
      const failing = readings.flatMap((reading, index) => (reading ? [index] : []));
      const commit = [...project.left];
      const place = picks === "first" ? 0 : Math.floor(project.luck("pick") * failing.length);
      if (project.work(failing[place]).outcome === "aborted") project.ms += 5 * MINUTE;
      const next = project.measure();
      if (reverts && next.some((reading, index) => reading && !readings[index])) project.left = commit;
      else readings = next;
    }
    return true;
  };
}

/** `mission.run`, with every default but the list of agents. */
export function missionLoop({ agent } = {}) {
  return async (project) => {
    const mission = await openMission({ store: memoryStore(), now: () => new Date(EVENING + project.ms) });
    const written = { mission: "Finish", criteria: project.tasks.map(criterionOf), agent, budget: { sprints: BUDGET } };
    const approved = await mission.execute({ type: "approve", by: "Benchmark", mission: written });
    if (!approved.ok) throw new Error(approved.problems[0].message);
    // It reads no brief, so none is written.
    const agents = { check() {}, run: async ({ gap, spec }) => project.work(Number(gap), spec) };
    const { action } = await mission.run({
      workspace: { directory: "", workspace: workspaceOf(project), agents },
      onStep: ({ until }) => {
        if (until) project.ms = Date.parse(until) - EVENING;
      },
    });
    return action === "DONE";
  };
}

function criterionOf({ shows, isCount, isTuned, judge, confirm }, index) {
  const id = `${index}`;
  if (judge) return { id, judge: "It is there" };
  if (!shows) return { id, check: "test", confirm };
  return { id, measure: "measure", ...(isCount && { count: "error" }), target: isTuned ? "minimize" : "<= 0" };
}

/** The mean night of a loop in a scenario. `finished`, `done` and `falseDone` are percentages. */
export async function meanNight(loop, scenario, { nights, firstSeed = 1 }) {
  const mean = { finished: 0, done: 0, falseDone: 0, sprints: 0, usd: 0, gain: 0 };
  for (let seed = firstSeed; seed < firstSeed + nights; seed++) {
    const project = new Project(scenario, seed);
    const saidDone = await loop(project);
    const night = {
      ...project,
      finished: 100 * project.isFinished,
      done: 100 * saidDone,
      falseDone: 100 * (saidDone && !project.isMet),
      gain: project.tasks[0].work - project.left[0],
    };
    for (const key in mean) mean[key] += night[key] / nights;
  }
  return mean;
}
