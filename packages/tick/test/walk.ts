import { agentLevel, firstFreeAt } from "@mission-ledger/core/agents";
import { brokenEnvironment } from "@mission-ledger/core/environment";
import { freshReport } from "@mission-ledger/core/fresh";
import { decide } from "@mission-ledger/core/gates/decide";
import { holderOf } from "@mission-ledger/core/hold";
import { apply } from "@mission-ledger/core/reduce/apply";
import { goalInFlight } from "@mission-ledger/core/state";
import { tick } from "@mission-ledger/tick/tick";
import { draft, START } from "../../core/test/story.ts";

// A node is a moment at which the outside chooses: what each criterion reads in the next report (so checks may flake,
// and the agent may trade one for another), whether the environment fails in its place, or which open sprint closes and
// how. Between nodes, the real tick and the real gates run.

export const CLOSINGS = {
  done: () => ({}),
  unfinished: () => ({ unfinished: true }),
  question: () => ({ question: "Which?" }),
  conflict: () => ({ findings: [{ kind: "conflict" }] }),
  aborted: () => ({ outcome: "aborted" }),
  throttled: (now) => ({ outcome: "aborted", retryAt: new Date(Date.parse(now) + 5000).toISOString() }),
};

const WEAKENS = { weakenings: [{ kind: "protected", files: ["a"] }], verdict: { agrees: true, reason: "" } };

/** Those of a mission with files, which can go nowhere. */
export const WITH_FILES = {
  idle: () => ({ changedFiles: false }),
  tampers: () => ({ changedFiles: true, landed: true, findings: [{ kind: "tampered", files: ["a"] }] }),
  proposes: () => ({ changedFiles: true, landed: true, proposal: "Needed", checks: WEAKENS }),
  weakens: () => ({ changedFiles: true, landed: false, checks: WEAKENS }),
  lands: () => ({ changedFiles: true, landed: true }),
};

const ALL_WAYS = { ...CLOSINGS, ...WITH_FILES };

const [AWAY, BACK] = [true, false].map((setup) => ({
  type: "tryEnvironment",
  tries: Array(2).fill({ setup, criteria: [] }),
}));

/** All that a later decision can read, but for the budget, which can only end a night sooner. Times count from now. */
function keyOf(state, now) {
  const from = (time) => time && Date.parse(time) - Date.parse(now);
  const gaps = goalInFlight(state)?.gaps ?? [];
  const report = freshReport(state);
  const { rounds, maxRetired: hasBreaker } = state.approval.mission.policy;
  const criteria = state.baseline.criteria.map(({ id }, index) => {
    const place = gaps.findIndex((gap) => gap.id === id);
    const { attempts, tries, intents, unfinished, goesOn, worked, news, conflicted } = gaps[place] ?? {};
    const { nowhere, measured: { tuning } = {} } = state.criteria[index];
    const open = state.sprints.find(({ gap }) => gap === id);
    return [
      [state.criteria[index].measured?.hasPassed, holderOf(state, id), state.criteria[index].question].map(Boolean),
      place < 0
        ? []
        : [place, attempts, tries > 0, intents.length, unfinished ?? 0, !goesOn, hasBreaker && !worked, !conflicted],
      open && !open.sawAbort,
      [nowhere?.sprints, nowhere?.refusals.length],
      state.agents.length > 1 && [agentLevel(state, id), open?.agent, !worked, !news],
      report?.results[index].passed,
      tuning && [tuning.gains, state.report.results[index].passed, report?.final],
    ];
  });
  const { sprintsWithoutProgress, hasWorked, round, retiredInARow } = state;
  const { aborts, throttles, first, newest } = state.outage ?? {};
  const waits = [aborts, throttles, !hasWorked, from(first), from(newest), Math.max(0, from(firstFreeAt(state)))];
  const agents = state.agents.map(({ aborts, throttles, until }) => [aborts, throttles, Math.max(0, from(until))]);
  const { environment: away } = state;
  waits.push(agents.length > 1 && agents, away && [away.status, away.failures, from(away.first), from(away.newest)]);
  return String([
    criteria,
    !state.proposals,
    sprintsWithoutProgress,
    waits,
    report?.confirm,
    rounds && round,
    retiredInARow.length,
  ]);
}

/** Shares what reducers only replace, and drops the memory that is kept for briefs. */
function copy({ approval, baseline, report, eval: made, attempts: _attempts, ...rest }) {
  return { ...JSON.parse(JSON.stringify(rest)), approval, baseline, report, eval: made, attempts: [] };
}

/** The most sprints that work, as the docs give it. Only an open-ended criterion has a value here. */
export function bound(size, { patience = 20, parallel = 1, agents = 1, tuned = [] }) {
  return (size + 100 * tuned.length + size * (agents - 1) + 1) * (patience + parallel - 1);
}

/**
 * Throws at a night that could go on for ever, a false DONE, or a sprint out of order. Gives the most sprints that work in
 * any night. Beside the policy come the number of `agents`, what each criterion is `after`, `outages` of the environment,
 * and which criteria are `tuned`, with no finish line.
 */
export function walk(size, { agents, after: order = {}, outages, tuned = [], ...policy }, closings, ways = ALL_WAYS) {
  const ids = [..."abc".slice(0, size)];
  const mission = {
    budget: { sprints: 1e9 },
    criteria: ids.map((id) => ({ id, after: order[id], target: tuned.includes(id) ? "minimize" : undefined })),
    agent: agents && Array.from({ length: agents }, (_, index) => `./agent-${index}`),
  };
  const { state: first, names } = draft({ failing: ids, outage: "5s", ...policy, mission }).approve();
  let made = 0;
  const newId = () => `${names.resolve("#B1")}${String(++made).padStart(9, "0")}`;
  const take = (state, now, command) => {
    const passes = (id) => state.report.results.some(({ criterion, passed }) => criterion === id && passed);
    if (command.type === "startSprint" && order[command.gap]?.every(passes) === false)
      throw new Error("A sprint out of order.");
    const { events, problems } = decide(state, command, { now, newId });
    if (problems) throw new Error(problems[0].message);
    for (const event of events) apply(state, event);
    return state;
  };
  // An open-ended number starts at 0. It may be back there, at its best, or better yet.
  const readingsOf = ({ id: criterion, measured }) => {
    if (!tuned.includes(criterion)) return [false, true].map((passed) => ({ criterion, passed }));
    const values = measured ? [0, measured.shortfall.best, measured.shortfall.best - 1] : [0];
    return values.map((value) => ({ criterion, value }));
  };
  const reportsOn = ({ criteria }) =>
    criteria.reduce((reports, one) => reports.flatMap((so) => readingsOf(one).map((next) => [...so, next])), [[]]);

  const ahead = new Map();
  const endings = new Set();
  function mostFrom(state, now) {
    let step = tick(state, { now });
    while (step.command && step.action !== "ASSESS") step = tick(take(state, now, step.command), { now });
    if (step.action === "DONE" || step.action === "BLOCKED") {
      const isMet = state.report.confirm === true && state.report.results.every(({ passed }) => passed);
      const leavesWork = state.sprints.length > 0 && step.cause !== "environment";
      if ((step.action === "DONE") !== (isMet && !state.proposals) || leavesWork) throw new Error("A false ending.");
      endings.add(step.cause ?? "DONE");
      return 0;
    }
    const key = keyOf(state, now);
    if (ahead.get(key) === null) throw new Error(`A night can return to ${key}`);
    if (ahead.has(key)) return ahead.get(key);
    ahead.set(key, null);
    const after = (command) => mostFrom(take(copy(state), now, command), now);
    const close = (sprint, name) => {
      const closing = ways[name](now);
      return after({ type: "closeSprint", sprint, ...closing }) + Number(closing.outcome !== "aborted");
    };
    const measurements = () =>
      brokenEnvironment(state)
        ? [AWAY, BACK]
        : [
            ...reportsOn(state).map((results) => ({ ...step.command, results })),
            ...(outages && state.report ? [AWAY] : []),
          ];
    const lengths =
      step.action === "ASSESS"
        ? measurements().map(after)
        : [
            ...state.sprints.flatMap(({ id }) => closings.map((name) => close(id, name))),
            ...(step.sprint ? [] : [mostFrom(copy(state), step.until)]),
          ];
    ahead.set(key, Math.max(...lengths));
    return ahead.get(key);
  }
  return { mostSprints: mostFrom(first, START), states: ahead.size, endings: [...endings].sort() };
}
