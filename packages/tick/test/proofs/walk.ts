import { describe, expect, it } from "vitest";
import { ONE_ROUND } from "../../../core/test/story.ts";
import { bound, CLOSINGS, walk } from "../walk.ts";
import { describeCriteria, hasCycle, walkGoals } from "../walk-goals.ts";

// walk.slow.test.ts has the larger ones.
describe("every reachable state with `rounds: 1` and `maxRetired: 3`, against the worst agent", () => {
  for (const [size, worst] of [
    [1, 1],
    [2, 3],
    [3, 3],
  ]) {
    it(`C = ${size}: every night ends, within 3C goals`, () => {
      const { all, endings, mostGoals: goals } = walkGoals(size);
      expect(goals).toBeLessThanOrEqual(3 * size);
      expect(goals).toBe(worst);
      expect(hasCycle(all)).toBe(false);
      expect(endings).toEqual(size === 1 ? ["DONE", "gaps-held"] : ["DONE", "gaps-held", "goals-failed"]);
    });

    // Progress gives the agent more sprints within a goal. Here it has as many as it likes.
    it(`C = ${size}: free sprints win no more goals`, () => {
      const policy = { attemptsPerGap: 1 };
      const { all, mostGoals: goals } = walkGoals(size, { policy, renewals: [false, true] });
      expect(goals).toBeLessThanOrEqual(3 * size);
      expect(goals).toBe(worst);
      expect(hasCycle(all)).toBe(true);
    });
  }

  it("finds the endless night that the breaker prevents", () => {
    const keyOf = (state) => String(describeCriteria(state));
    expect(walkGoals(2, { policy: { maxRetired: Number.MAX_SAFE_INTEGER }, keyOf }).mostGoals).toBeGreaterThan(3 * 2);
  });
});

describe("every reachable state, against the worst agent and the flakiest checks", () => {
  it("every night ends, and the worst takes all of the bound", () => {
    const endings = ["DONE", "agent-failing", "question", "stalled"];
    expect(walk(1, { patience: 3 }, Object.keys(CLOSINGS))).toMatchObject({ mostSprints: (1 + 1) * 3, endings });
    expect(walk(3, { patience: 2, gapsPerGoal: 2 }, ["done"]).mostSprints).toBe((3 + 1) * 2);
    expect(walk(2, { patience: 1, parallel: 2 }, ["done", "aborted"]).mostSprints).toBe((2 + 1) * (1 + 2 - 1));
  });

  it("so it does with a list of agents, each of which renews the patience", () => {
    const policy = { patience: 3, agents: 2, attemptsPerGap: 3 };
    expect([walk(1, policy, ["idle", "lands"]).mostSprints, bound(1, policy)]).toEqual([9, 9]);
  });

  it("so it does with an open-ended number, which is progress 100 times at most", () => {
    const policy = { patience: 1, tuned: ["a"] };
    expect(walk(1, policy, ["done"])).toMatchObject({ mostSprints: bound(1, policy), endings: ["DONE", "stalled"] });
  });

  it("so it does when the environment comes and goes, and one gap waits for another", () => {
    const { mostSprints, endings } = walk(2, { patience: 1, outages: true, after: { a: ["b"] } }, ["done"]);
    expect([mostSprints, endings]).toEqual([(2 + 1) * 1, ["DONE", "environment", "stalled"]]);
  });

  it("so it does when the rounds are limited, at a hold or the breaker", () => {
    const { endings } = walk(2, { ...ONE_ROUND, attemptsPerGap: 1, patience: 4 }, ["done", "aborted", "question"]);
    expect(endings).toEqual(["DONE", "agent-failing", "gaps-held", "goals-failed", "question", "stalled"]);
    expect(walk(1, { rounds: 2, patience: 5 }, ["done"]).endings).toEqual(["DONE", "gaps-held", "stalled"]);
  });

  it("so it does with proposals, and never in DONE while one waits", () => {
    const policy = { patience: 2 };
    const { mostSprints, endings } = walk(2, policy, ["lands", "proposes", "weakens"]);
    expect([mostSprints, endings]).toEqual([bound(2, policy), ["DONE", "needs-review", "stalled"]]);
  });

  it("finds the endless night that a person could make by interrupting every sprint", () => {
    expect(() => walk(1, {}, ["interrupted"], { interrupted: () => ({ interrupted: true }) })).toThrow("can return");
  });
});
