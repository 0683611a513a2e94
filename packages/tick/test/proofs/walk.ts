import { apply } from "@mission-ledger/core/apply";
import { decide } from "@mission-ledger/core/decide";
import { holderOf } from "@mission-ledger/core/hold";
import { goalInFlight } from "@mission-ledger/core/state";
import { tick } from "@mission-ledger/tick/tick";
import { describe, expect, it } from "vitest";
import { draft, START } from "../../../core/test/story.ts";
import { CLOSINGS, walk as walk2 } from "../walk-version-2.ts";

// The agent chooses what every criterion reads after each sprint, so a node is a state that is about to be measured,
// and it has an edge for each of the 2^C reports. Between nodes, the real tick and the real gates run.

/**
 * All that a later decision can read. The newest report is left out, since the next one replaces it; so is the budget,
 * which can only end a night sooner.
 */
function describeCriteria(state) {
  const gaps = goalInFlight(state)?.gaps ?? [];
  return state.baseline.criteria.map(({ id }) => {
    const standing = state.passed.includes(id) ? "passed" : holderOf(state, id) ? "held" : "open";
    const place = gaps.findIndex((gap) => gap.id === id);
    return place < 0 ? standing : `${standing} ${place} ${gaps[place].attempts} ${gaps[place].intents.length}`;
  });
}

const exactly = (state) => `${state.retiredInARow.length}/${describeCriteria(state)}`;
/** The mission's order only breaks ties between criteria that stand alike, so their names don't matter. */
const upToRenaming = (state) => `${state.retiredInARow.length}/${describeCriteria(state).sort()}`;

/** Shares what reducers only replace, and drops the memory that is kept for briefs. */
function copy(state) {
  const { goal, passed, retirements, retiredInARow, sprints, spent } = state;
  return {
    ...state,
    goal: goal && { ...goal, gaps: goal.gaps.map((gap) => ({ ...gap, intents: [...gap.intents] })) },
    passed: [...passed],
    retirements: retirements.map((retirement) => ({ ...retirement })),
    retiredInARow: [...retiredInARow],
    sprints: [...sprints],
    spent: { ...spent, sprints: 0 },
    trends: [],
    attempts: [],
  };
}

function walk(size, { policy, outcomes = ["done"], keyOf = upToRenaming } = {}) {
  const ids = [..."abcd".slice(0, size)];
  const { state: first, names } = draft({ failing: ids, ...policy }).approve();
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
      for (; step.command; step = tick(take(state, step.command), moment))
        goals += Number(step.action === "DERIVE_GOAL");
      if (step.action !== "WAIT") {
        endings.add(step.cause ?? step.action);
        if ((step.action === "DONE") !== results.every(({ passed }) => passed)) throw new Error("A false ending.");
        node.edges.push({ goals });
        continue;
      }
      for (const outcome of outcomes) {
        const next = take(copy(state), { type: "closeSprint", outcome });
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

function hasCycle(nodes) {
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

describe("every reachable state, against the worst agent", () => {
  for (const [size, worst] of [
    [1, 1],
    [2, 3],
    [3, 3],
    [4, 6],
  ]) {
    it(`C = ${size}: every night ends, within 3C goals, under the default policy`, () => {
      const { all, endings, mostGoals: goals } = walk(size);
      expect(goals).toBeLessThanOrEqual(3 * size);
      expect(goals).toBe(worst);
      expect(hasCycle(all)).toBe(false);
      expect(endings).toEqual(size === 1 ? ["DONE", "gaps-held"] : ["DONE", "gaps-held", "goals-failed"]);
    });

    // Aborts and progress give the agent more sprints within a goal. Here it has as many as it likes.
    it(`C = ${size}: free sprints win no more goals`, () => {
      const policy = { attemptsPerGap: 1, maxAborted: Number.MAX_SAFE_INTEGER };
      const { all, mostGoals: goals } = walk(size, { policy, outcomes: ["done", "aborted"] });
      expect(goals).toBeLessThanOrEqual(3 * size);
      expect(goals).toBe(worst);
      expect(hasCycle(all)).toBe(true);
    });
  }

  it("loses no state by ignoring the names of criteria", () => {
    const policy = { attemptsPerGap: 1, gapsPerGoal: 2 };
    const found = (keyOf) => {
      const { all, mostGoals: goals } = walk(3, { policy, keyOf });
      return { goals, states: new Set(all.map(({ state }) => upToRenaming(state))) };
    };
    expect(found(upToRenaming)).toEqual(found(exactly));
  });

  it("finds the endless night that the breaker prevents", () => {
    const keyOf = (state) => String(describeCriteria(state));
    expect(walk(2, { policy: { maxRetired: Number.MAX_SAFE_INTEGER }, keyOf }).mostGoals).toBeGreaterThan(3 * 2);
  });
});

// walk.slow.test.ts has the larger ones.
describe("every reachable state of version 2, against the worst agent and the flakiest checks", () => {
  it("every night ends, and the worst takes all of the bound", () => {
    const endings = ["DONE", "agent-failing", "question", "stalled"];
    expect(walk2(1, { patience: 3 }, Object.keys(CLOSINGS))).toMatchObject({ mostSprints: (1 + 1) * 3, endings });
    expect(walk2(3, { patience: 2, gapsPerGoal: 2 }, ["done"]).mostSprints).toBe((3 + 1) * 2);
    expect(walk2(2, { patience: 1, parallel: 2 }, ["done", "aborted"]).mostSprints).toBe((2 + 1) * (1 + 2 - 1));
  });

  it("finds the endless night that a person could make by interrupting every sprint", () => {
    expect(() => walk2(1, {}, ["interrupted"], { interrupted: () => ({ interrupted: true }) })).toThrow("can return");
  });
});
