import { decide } from "@mission-ledger/core/gates/decide";
import { holderOf, lastRetired } from "@mission-ledger/core/hold";
import { apply } from "@mission-ledger/core/reduce/apply";
import { goalInFlight, hasPassed } from "@mission-ledger/core/state";
import { tick } from "@mission-ledger/tick/tick";
import { draft, ONE_ROUND, START } from "../../core/test/story.ts";

// The agent chooses what every criterion reads after each sprint, so a node is a state that is about to be measured,
// and it has an edge for each of the 2^C reports. Between nodes, the real tick and the real gates run.

/**
 * All that a later decision can read. The newest report is left out, since the next one replaces it; so are the budget
 * and the patience, which can only end a night sooner.
 */
export function describeCriteria(state) {
  const gaps = goalInFlight(state)?.gaps ?? [];
  return state.baseline.criteria.map(({ id }) => {
    const failedIn = holderOf(state, id);
    // A met goal forgets the retirements that hold nothing, but for the last.
    const passed = failedIn ? `passed ${failedIn === lastRetired(state) ? "last" : "earlier"}` : "passed";
    const standing = hasPassed(state, id) ? passed : failedIn ? "held" : "open";
    const place = gaps.findIndex((gap) => gap.id === id);
    return place < 0
      ? standing
      : `${standing} ${place} ${gaps[place].attempts} ${gaps[place].tries > 0} ${gaps[place].intents.length}`;
  });
}

const exactly = (state) => `${state.retiredInARow.length}/${describeCriteria(state)}`;

/** Shares what reducers only replace, and drops the memory that is kept for briefs. */
function copy(state) {
  const { goal, criteria, retirements, retiredInARow, sprints, spent } = state;
  return {
    ...state,
    goal: goal && { ...goal, gaps: goal.gaps.map((gap) => ({ ...gap, intents: [...gap.intents] })) },
    criteria: criteria.map(({ id, measured }) => ({ id, measured: measured && { ...measured, recent: [] } })),
    sprintsWithoutProgress: 0,
    retirements: retirements.map((retirement) => ({ ...retirement })),
    retiredInARow: [...retiredInARow],
    sprints: [...sprints],
    spent: { ...spent, sprints: 0 },
    attempts: [],
  };
}

export function walkGoals(size, { policy, renewals = [false], keyOf = exactly } = {}) {
  const ids = [..."abcd".slice(0, size)];
  const { state: first, names } = draft({ failing: ids, ...ONE_ROUND, ...policy }).approve();
  let made = 0;
  const moment = { now: START, newId: () => `${names.resolve("#B1")}${String(++made).padStart(9, "0")}` };
  const take = (state, command) => {
    const { events, problems } = decide(state, command, moment);
    if (problems) throw new Error(problems[0].message);
    for (const event of events) apply(state, event);
    return state;
  };
  const reports = Array.from({ length: 2 ** size }, (_, bits) =>
    ids.map((criterion, index) => ({ criterion, passed: (bits & (1 << index)) > 0 })),
  );

  const nodes = new Map([[keyOf(first), { state: first, edges: [] }]]);
  const endings = new Set();
  for (const node of nodes.values()) {
    for (const results of reports) {
      const state = take(copy(node.state), { ...tick(node.state, moment).command, results });
      let goals = 0;
      let step = tick(state, moment);
      // Only a flake can fail the report that confirms a pass. The other walk has those.
      const taken = () => take(state, step.action === "ASSESS" ? { ...step.command, results } : step.command);
      for (; step.command; step = tick(taken(), moment)) goals += Number(step.action === "DERIVE_GOAL");
      if (step.action !== "WAIT") {
        endings.add(step.cause ?? step.action);
        if ((step.action === "DONE") !== results.every(({ passed }) => passed)) throw new Error("A false ending.");
        node.edges.push({ goals });
        continue;
      }
      for (const isRenewed of renewals) {
        const next = take(copy(state), { type: "closeSprint" });
        if (isRenewed) next.goal.gaps.find(({ id }) => id === state.sprints[0].gap).attempts = 0;
        const key = keyOf(next);
        if (!nodes.has(key)) nodes.set(key, { state: next, edges: [] });
        node.edges.push({ goals, to: nodes.get(key) });
      }
    }
  }
  const all = [...nodes.values()];
  return { all, endings: [...endings].sort(), mostGoals: mostGoals(all, 3 * size) };
}

/** The most goals on any path from the first node. It gives up past `bound`, so a cycle through a goal shows as that. */
function mostGoals(nodes, bound) {
  const ahead = new Map();
  for (let changed = true; changed; ) {
    changed = false;
    for (const node of nodes.toReversed()) {
      const most = Math.max(...node.edges.map(({ goals, to }) => goals + (ahead.get(to) ?? 0)));
      if (most > bound) return most;
      changed ||= most !== ahead.get(node);
      ahead.set(node, most);
    }
  }
  return ahead.get(nodes[0]);
}

export function hasCycle(nodes) {
  const onPath = new Map();
  const leadsBack = (node) => {
    if (onPath.has(node)) return onPath.get(node);
    onPath.set(node, true);
    onPath.set(
      node,
      node.edges.some(({ to }) => to && leadsBack(to)),
    );
    return onPath.get(node);
  };
  return leadsBack(nodes[0]);
}
