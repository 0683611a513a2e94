import { harmOf } from "@mission-ledger/core/rollback";
import { noFiles } from "@mission-ledger/engine/functions";
import { openMission } from "@mission-ledger/engine/open-mission";
import { memoryStore } from "@mission-ledger/store/store";
import { MINUTE, Project } from "./project.ts";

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
    const criteria = project.tasks.map(({ shows }, index) => ({ id: `${index}`, ...(shows && { target: "<= 0" }) }));
    const written = { mission: "Finish", criteria, agent, budget: { sprints: BUDGET } };
    const approved = await mission.execute({ type: "approve", by: "Benchmark", mission: written });
    if (!approved.ok) throw new Error(approved.problems[0].message);
    const { action } = await mission.run({
      workspace: { directory: "", workspace: workspaceOf(project) },
      agent: (_brief, { gap, agent }) => project.work(Number(gap), agent),
      onStep: ({ until }) => {
        if (until) project.ms = Date.parse(until) - EVENING;
      },
    });
    return action === "DONE";
  };
}

/** Keeps a sprint's work or sets it aside by core's own rule, after a second measurement, as private checkouts do. */
function workspaceOf(project) {
  const measure = () =>
    project.measure().map((value, index) => ({
      criterion: `${index}`,
      ...(project.tasks[index].shows ? { value } : { passed: !value }),
    }));
  return (context) => {
    let before = {};
    return {
      ...noFiles(measure)(context),
      async begin(state, { gap }) {
        before = { state, gap, commit: [...project.left] };
        return {};
      },
      async finish(_sprint, run) {
        const { state, gap, commit } = before;
        const report = (results) => ({ type: "assess", results });
        if (run.outcome === "aborted") return { report: report(state.report.results) };
        let results = measure();
        const suspects = harmOf(state, gap, results)?.criteria;
        if (suspects)
          results = measure().map((again, index) => (suspects.includes(again.criterion) ? again : results[index]));
        const landed = !harmOf(state, gap, results);
        if (!landed) project.left = commit;
        return { results, landed, report: report(landed ? results : state.report.results) };
      },
    };
  };
}

/** The mean night of a loop in a scenario. `finished` and `falseDone` are percentages. */
export async function meanNight(loop, scenario, { nights, firstSeed = 1 }) {
  const mean = { finished: 0, falseDone: 0, sprints: 0, measurements: 0, usd: 0 };
  for (let seed = firstSeed; seed < firstSeed + nights; seed++) {
    const project = new Project(scenario, seed);
    const saidDone = await loop(project);
    const night = {
      ...project,
      finished: 100 * project.isFinished,
      falseDone: 100 * (saidDone && !project.isFinished),
    };
    for (const key in mean) mean[key] += night[key] / nights;
  }
  return mean;
}
