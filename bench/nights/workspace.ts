import { harmOf, toCompareAfresh } from "@mission-ledger/core/rollback";
import { criterionState } from "@mission-ledger/core/state";
import { hasSprintSinceVerdict } from "@mission-ledger/core/votes";
import { noFiles } from "@mission-ledger/engine/functions";
import { takeReadings, takeVotes } from "@mission-ledger/engine/readings";

/** Does with a simulated project what private checkouts and the merge queue do with a real one, by the same rules. */
export function workspaceOf(project) {
  return (context) => {
    const { signal, now, ledger } = context;
    const first = [...project.left];
    /** By gap: how much was left after work that showed no gain. The next try goes on from there. */
    const kept = new Map();
    let tip = first;
    let open = {};

    async function measure(state, files, occasion, only) {
      const criteria = state.baseline.criteria.filter(({ id }) => only?.includes(id) ?? true);
      const read = async (asked) => {
        project.ms += Math.max(...asked.map(({ id }) => project.tasks[id].readingMs));
        return asked.map(({ id, target }) => {
          const value = project.read(id, files);
          if (!target) return { criterion: id, passed: value <= 0 };
          const isCompared = (occasion.confirm || occasion.final) && criterionState(state, id).measured?.tuning;
          return { criterion: id, value, ...(isCompared && { atStart: [project.read(id, first)] }) };
        });
      };
      const sitting = { state, occasion, signal, now };
      const [judged, others] = [true, false].map((is) => criteria.filter(({ judge }) => Boolean(judge) === is));
      const readings = await takeReadings(sitting, others, read);
      const judges = { ask: read, hasCodeChanged: ({ id }) => hasSprintSinceVerdict(state, id) };
      return [...readings, ...(await takeVotes(sitting, judged, readings, judges))];
    }

    const report = (results) => ({ type: "assess", results });
    const known = ({ report }) =>
      report.results.map((one) => (project.tasks[one.criterion].judge ? { ...one, standing: true } : one));

    return {
      ...noFiles()(context),
      async measure(state, occasion) {
        if (!project.isSetupDown) return report(await measure(state, tip, occasion));
        return {
          ...report(state.baseline.criteria.map(({ id }) => ({ criterion: id, passed: false }))),
          setupFailed: true,
        };
      },
      async retry(state, { setup, criteria }) {
        if (setup || project.isSetupDown) return { setupFailed: project.isSetupDown };
        return { results: await measure(state, tip, {}, criteria) };
      },
      async begin(_state, { gap }) {
        open = { gap, files: tip.with(gap, kept.get(gap) ?? tip[gap]) };
        project.left = open.files;
        return {};
      },
      async finish(_sprint, run) {
        const { gap, files } = open;
        let state = await ledger.state();
        project.left = tip;
        if (run.outcome === "aborted") return { report: report(known(state)) };
        if (project.isSetupDown)
          return { landed: false, findings: [{ kind: "setup-failed" }], report: report(known(state)) };
        const results = await measure(state, files, { gap });
        const against = toCompareAfresh(state, gap, results);
        if (against) {
          const [fresh] = await measure(state, tip, { against }, [gap]);
          await context.record(report(known(state).map((one) => (one.criterion === gap ? fresh : one))));
          state = await ledger.state();
        }
        const harm = harmOf(state, gap, results);
        if (harm?.kind === "no-gain") kept.set(gap, files[gap]);
        if (harm) return { results, landed: false, report: report(known(state)) };
        kept.delete(gap);
        project.left = tip = files;
        return { results, landed: true, report: report(results) };
      },
    };
  };
}
