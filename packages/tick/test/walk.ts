import { firstFreeAt } from "@mission-ledger/core/agents";
import { freshReport } from "@mission-ledger/core/fresh";
import { decide } from "@mission-ledger/core/gates/decide";
import { holderOf } from "@mission-ledger/core/hold";
import { apply } from "@mission-ledger/core/reduce/apply";
import { goalInFlight } from "@mission-ledger/core/state";
import { tick } from "@mission-ledger/tick/tick";
import { draft, START } from "../../core/test/story.ts";

// A node is a moment at which the outside chooses: what each criterion reads in the next report (so checks may flake,
// and the agent may trade one for another), or which open sprint closes and how. Between nodes, the real tick and the
// real gates run.

export const CLOSINGS = {
  done: () => ({}),
  unfinished: () => ({ unfinished: true }),
  question: () => ({ question: "Which?" }),
  conflict: () => ({ findings: [{ kind: "conflict" }] }),
  aborted: () => ({ outcome: "aborted" }),
  throttled: (now) => ({ outcome: "aborted", retryAt: new Date(Date.parse(now) + 5000).toISOString() }),
};

/** All that a later decision can read, but for the budget, which can only end a night sooner. Times count from now. */
function keyOf(state, now) {
  const from = (time) => time && Date.parse(time) - Date.parse(now);
  const gaps = goalInFlight(state)?.gaps ?? [];
  const report = freshReport(state);
  const { rounds, maxRetired: hasBreaker } = state.approval.mission.policy;
  const criteria = state.baseline.criteria.map(({ id }, index) => {
    const place = gaps.findIndex((gap) => gap.id === id);
    const { attempts, tries, intents, unfinished, goesOn, worked, conflicted } = gaps[place] ?? {};
    const open = state.sprints.find(({ gap }) => gap === id);
    return [
      [state.criteria[index].measured?.hasPassed, holderOf(state, id), state.criteria[index].question].map(Boolean),
      place < 0
        ? []
        : [place, attempts, tries > 0, intents.length, unfinished ?? 0, !goesOn, hasBreaker && !worked, !conflicted],
      open && !open.sawAbort,
      report?.results[index].passed,
    ];
  });
  const { sprintsWithoutProgress, hasWorked, round, retiredInARow } = state;
  const { aborts, throttles, first, newest } = state.outage ?? {};
  const waits = [aborts, throttles, !hasWorked, from(first), from(newest), Math.max(0, from(firstFreeAt(state)))];
  return String([criteria, sprintsWithoutProgress, waits, report?.confirm, rounds && round, retiredInARow.length]);
}

/** Shares what reducers only replace, and drops the memory that is kept for briefs. */
function copy({ approval, baseline, report, eval: made, attempts: _attempts, ...rest }) {
  return { ...JSON.parse(JSON.stringify(rest)), approval, baseline, report, eval: made, attempts: [] };
}

/** Throws at a night that could go on for ever, or a false DONE. Gives the most sprints that work in any night. */
export function walk(size, policy, closings, ways = CLOSINGS) {
  const ids = [..."abc".slice(0, size)];
  const mission = { budget: { sprints: 1e9 } };
  const { state: first, names } = draft({ failing: ids, outage: "5s", ...policy, mission }).approve();
  let made = 0;
  const newId = () => `${names.resolve("#B1")}${String(++made).padStart(9, "0")}`;
  const take = (state, now, command) => {
    const { events, problems } = decide(state, command, { now, newId });
    if (problems) throw new Error(problems[0].message);
    for (const event of events) apply(state, event);
    return state;
  };
  const reports = Array.from({ length: 2 ** size }, (_, bits) =>
    ids.map((criterion, index) => ({ criterion, passed: (bits & (1 << index)) > 0 })),
  );

  const ahead = new Map();
  const endings = new Set();
  function mostFrom(state, now) {
    let step = tick(state, { now });
    while (step.command && step.action !== "ASSESS") step = tick(take(state, now, step.command), { now });
    if (step.action === "DONE" || step.action === "BLOCKED") {
      const isMet = state.report.confirm === true && state.report.results.every(({ passed }) => passed);
      if ((step.action === "DONE") !== isMet || state.sprints.length > 0) throw new Error("A false ending.");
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
    const lengths =
      step.action === "ASSESS"
        ? reports.map((results) => after({ ...step.command, results }))
        : [
            ...state.sprints.flatMap(({ id }) => closings.map((name) => close(id, name))),
            ...(step.sprint ? [] : [mostFrom(copy(state), step.until)]),
          ];
    ahead.set(key, Math.max(...lengths));
    return ahead.get(key);
  }
  return { mostSprints: mostFrom(first, START), states: ahead.size, endings: [...endings].sort() };
}
