import { deepStrictEqual as same } from "node:assert";
import { isHeld } from "@mission-ledger/core/hold";
import { retireProblems } from "@mission-ledger/core/retire";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ONE_ROUND } from "../../../core/test/story.ts";
import { holdsAccount } from "./account.ts";
import { act, begin, complete, deed, moves, play, prove, setting, stepOf } from "./nights.ts";

const NIGHT = [setting, moves(100)];

/** Follows tick with no help from a person, doing `deeds` round and round. Gives the number of steps. */
function runAlone(night, deeds, most) {
  let sprints = 0;
  for (let steps = 0; steps <= most; steps++) {
    const step = stepOf(night);
    if (step.action === "DONE" || step.action === "BLOCKED") return steps;
    if (step.command) night.do(step.command.type, complete(night, step.command));
    else if (!step.sprint) night.at(step.until);
    else {
      const what = deeds[sprints++ % deeds.length];
      act(night, what);
      night.do("closeSprint", what.closing);
    }
  }
  return Number.POSITIVE_INFINITY;
}

describe("with `rounds: 1` and a breaker", () => {
  it("the loop ends within 3C goals and the budget", () => {
    const budget = fc.oneof(fc.nat(12), fc.constant(100));
    const deeds = fc.array(deed, { minLength: 1, maxLength: 40, size: "max" });
    const ends = ["DONE", "budget", "goals-failed", "gaps-held", "agent-failing"];
    prove(
      [setting, budget, deeds],
      ends,
      ({ failing, passing, values, reviews }, sprints, list, met) => {
        const night = begin({ failing, passing, values, reviews, ...ONE_ROUND, mission: { budget: { sprints } } });
        // A sprint takes a wait, its start, its close, a report and an eval. A goal has at least one sprint, and adds
        // its derive, up to two skips, its end and an eval.
        // Confirming adds two. Aborts use no budget, but each is within one wait of the last, which the outage bounds.
        const most = 4 + (5 + 5) * sprints + 5 * 20 * (sprints + 1);
        expect(runAlone(night, list, most)).toBeLessThanOrEqual(most);
        expect(night.count("goal.derived")).toBeLessThanOrEqual(3 * night.mission.criteria.length);
        expect(night.state.spent.sprints).toBeLessThanOrEqual(sprints);
        met(stepOf(night).cause ?? "DONE");
      },
      200,
    );
  });

  it("a goal retires exactly when retireProblems is empty", () => {
    const cases = [
      "retires",
      "gap-without-intent",
      "intent-without-plan",
      "sprint-open",
      "eval-stale",
      "state-stale",
      "pins-changed",
    ];
    prove(NIGHT, cases, (chosen, list, met) => {
      const night = begin(chosen);
      play(night, list, () => {
        const problems = retireProblems(night.state);
        const decision = night.ask({ type: "retireGoal" });
        for (const { code } of problems) met(code);
        if (problems.length === 0) met("retires");
        same(decision.events?.map(({ type }) => type) ?? [], problems.length === 0 ? ["goal.retired"] : []);
        if (!decision.ok) same(decision.problems, problems);
        if (stepOf(night).action === "RETIRE_GOAL") same(problems, []);
      });
    });
  });

  it("a held gap is never derived", () => {
    prove(NIGHT, ["derived beside a hold"], (chosen, list, met) => {
      const night = begin(chosen);
      play(night, list, ([event]) => {
        if (event?.type !== "goal.derived") return;
        const told = holdsAccount(night.events);
        if (night.state.eval.gaps.some(({ id }) => told.isHeld(id))) met("derived beside a hold");
        same(event.data.gaps.filter(told.isHeld), []);
      });
    });
  });

  it("a regression is never held", () => {
    prove(NIGHT, ["a goal had failed on it"], (chosen, list, met) => {
      const night = begin(chosen);
      play(night, list, () => {
        const { events: [widest] = [], problems = [] } = night.ask({ type: "deriveGoal", top: 9 });
        if (!widest && problems[0].code !== "gaps-held") return;
        const told = holdsAccount(night.events);
        const broken = night.state.report.results
          .filter(({ criterion, passed }) => !passed && told.passed.has(criterion))
          .map(({ criterion }) => criterion);
        if (broken.some((id) => told.failedOn.has(id))) met("a goal had failed on it");
        same(widest?.data.gaps.slice(0, broken.length) ?? [], broken);
      });
    });
  });

  it("a lift frees its goal and the earlier ones, and no later goal", () => {
    prove(NIGHT, ["a later hold stayed", "several freed"], (chosen, list, met) => {
      const night = begin(chosen);
      play(night, list, ([event]) => {
        if (event?.data.grant !== "GOALS") return;
        const told = holdsAccount(night.events);
        const criteria = night.mission.criteria.map(({ id }) => id);
        const retired = night.events.filter(({ type }) => type === "goal.retired").map(({ data }) => data.goal);
        const later = retired.slice(retired.indexOf(event.data.goal) + 1);
        same(
          event.data.frees.filter((goal) => later.includes(goal)),
          [],
        );
        const kindOf = (id) => (told.passed.has(id) ? "regression" : "open");
        same(
          criteria.filter((id) => isHeld(night.state, { id, kind: kindOf(id) })),
          criteria.filter(told.isHeld),
        );
        if (criteria.some(told.isHeld)) met("a later hold stayed");
        if (event.data.frees.length > 1) met("several freed");
      });
    });
  });

  it("the breaker trips at exactly maxRetired", () => {
    prove(NIGHT, ["1 of 1", "1 of 2", "2 of 2", "2 of 3", "3 of 3"], (chosen, list, met) => {
      const night = begin(chosen);
      play(night, list, () => {
        const codes = night.codes("deriveGoal");
        if (codes.some((code) => !["goals-failed", "gaps-held", "budget", "pick-goal"].includes(code))) return;
        const { inARow } = holdsAccount(night.events);
        met(`${inARow} of ${chosen.maxRetired}`);
        same(inARow <= chosen.maxRetired, true);
        same(codes.includes("goals-failed"), inARow === chosen.maxRetired);
      });
    });
  });
});
