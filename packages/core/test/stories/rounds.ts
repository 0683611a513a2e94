import { patienceLeft } from "@mission-ledger/core/patience";
import { triesLeft } from "@mission-ledger/core/work";
import { describe, expect, it } from "vitest";
import { story } from "../story.ts";

const many = (count) => Array.from({ length: count }, (_, index) => `c${index}`);
const derived = (night) =>
  night.names.show(
    night.events.filter(({ type }) => type === "goal.derived").map(({ data: { gaps, frees } }) => ({ gaps, frees })),
  );

describe("rounds", () => {
  it("send the night on to other gaps, and free them all when none is left", () => {
    const night = story({ failing: ["a", "b"], gapsPerGoal: 1 }).turns(7);
    expect(night.worked.join("")).toBe("aabbaab");
    expect(derived(night)).toEqual([
      { gaps: ["a"] },
      { gaps: ["b"] },
      { gaps: ["a"], frees: ["#G1", "#G2"] },
      { gaps: ["b"] },
    ]);
  });

  it("end too when a goal has failed on the regression that is left", () => {
    const night = story({ failing: ["a"], passing: ["b"], attemptsPerGap: 1 })
      .turn({}, { breaks: ["b"] })
      .turns(2);
    expect(derived(night)).toEqual([{ gaps: ["a"] }, { gaps: ["b"] }, { gaps: ["b", "a"], frees: ["#G1", "#G2"] }]);
  });

  it("keep a regression first, but don't let it starve the gaps that have had no goal", () => {
    const afterFailing = (setting) => {
      const night = story({ failing: ["a", "b", "c", "d"], passing: ["r"], ...setting }).look({ breaks: ["r"] });
      return night.derive({ top: 1 }).retire().derive().gaps;
    };
    expect(afterFailing({ gapsPerGoal: 3 })).toEqual(["r", "a", "b"]);
    expect(afterFailing({ gapsPerGoal: 1 })).toEqual(["a"]);
  });

  it("let a person pick any gap once the round is over, and no held one before", () => {
    const pick = (gap) => ({ pick: [gap], by: "Ada" });
    const night = story({ failing: ["a", "b"], mission: { mode: "spoon-fed" } })
      .derive(pick("a"))
      .retire();
    expect(night.codes("deriveGoal", pick("a"))).toEqual(["gap-held"]);
    expect(night.derive(pick("b")).retire().next()).toMatchObject({ cause: "pick-goal", gaps: ["a", "b"] });
    expect(night.derive(pick("b")).data.frees).toEqual(["#G1", "#G2"]);
  });

  it("remember no more retirements than there are gaps, while the agent trades one for another", () => {
    const night = story({ failing: ["a", "c"], passing: ["b"], gapsPerGoal: 1 });
    night.run((gap) => ({ fixes: [gap], breaks: [gap === "a" ? "b" : "a"] }));
    expect([night.next().cause, night.count("goal.retired"), night.state.retirements.length]).toEqual([
      "stalled",
      21,
      1,
    ]);
  });

  it("stop at the breaker only if maxRetired is written", () => {
    expect(story().run().state.retiredInARow).toEqual([]);
    const night = story({ maxRetired: 3 }).run();
    expect([night.next().cause, night.worked.length]).toEqual(["goals-failed", 6]);
  });

  it("count a goal toward the breaker only if an agent worked in it", () => {
    const night = story({ failing: ["a", "b"], maxRetired: 1, maxAborted: 9, attemptsPerGap: 1 });
    expect(night.turns(3, { outcome: "aborted" }).count("goal.retired")).toBe(1);
    expect(night.turn().run().next().cause).toBe("goals-failed");
  });

  it("count a goal in which an agent worked on any gap", () => {
    const night = story({ failing: ["a", "b"], maxRetired: 1, attemptsPerGap: 1 })
      .turn()
      .turn({ outcome: "aborted" });
    expect(night.run().next()).toMatchObject({ cause: "goals-failed", goal: "#G1" });
  });

  it("forget a retirement once a later one has failed on all that it did", () => {
    const night = story({ failing: ["a", "b"], passing: ["r"], gapsPerGoal: 2 }).look({ breaks: ["r"] });
    expect(night.derive({ top: 1 }).retire().derive().retire().shown.retirements).toEqual([
      { goal: "#G2", open: ["r", "a"] },
    ]);
  });

  it("give a gap outside the goal all its tries", () => {
    expect(triesLeft(story({ failing: ["a", "b"], gapsPerGoal: 1 }).turn().state, "b")).toBe(2);
  });

  it("count down a gap's tries", () => {
    const night = story({ failing: ["a", "b"] });
    const left = () => [triesLeft(night.state, "a"), triesLeft(night.state, "b")];
    expect([left(), night.turn() && left(), night.turns(2) && left()]).toEqual([
      [2, 2],
      [1, 2],
      [0, 1],
    ]);
  });
});

describe("patience", () => {
  it("ends the night after 20 sprints with no progress, or four for each failing gap", () => {
    expect(story({ failing: many(5), passing: ["ok"] }).run().worked).toHaveLength(20);
    expect(story({ failing: many(6) }).run().worked).toHaveLength(24);
    expect(story({ failing: many(6), patience: 3 }).run().worked).toHaveLength(3);
  });

  it("blocks inside a goal and between goals, in tick and in the gates", () => {
    const reason = (sprints) =>
      `In ${sprints} in a row, no check started passing and no measurement improved. Give a gap a hint, or lift to try as many again.`;
    const stalled = {
      action: "BLOCKED",
      role: "human",
      cause: "stalled",
      grant: "GOALS",
      goal: "#G1",
      hint: "mission lift --by NAME",
    };
    const inside = story({ patience: 1 }).run();
    expect(inside.next()).toEqual({ ...stalled, reason: reason("1 sprint") });
    expect(inside.codes("startSprint")).toEqual(["stalled"]);
    const between = story({ patience: 2 }).run();
    expect(between.next()).toEqual({ ...stalled, gaps: ["lint"], reason: reason("2 sprints") });
    expect(between.codes("deriveGoal")).toEqual(["stalled"]);
  });

  it("looks again if the files have changed", () => {
    for (const patience of [1, 2]) {
      const night = story({ patience }).run().look({}, { tree: "old" });
      expect([night.next({ tree: "old" }).cause, night.next({ tree: "new" }).action]).toEqual(["stalled", "ASSESS"]);
    }
  });

  it("is renewed by a lift, named or not, an approval, or a hint for a gap", () => {
    const renewals = [
      (night) => night.lift(),
      (night) => night.lift("#G1"),
      (night) => night.approve(),
      (night) => night.hint("lint"),
    ];
    for (const patience of [1, 2])
      for (const renew of renewals) expect(renew(story({ patience }).run()).run().worked).toHaveLength(2 * patience);
    expect(story({ patience: 1 }).run().hint().next().cause).toBe("stalled");
    expect(story().turn().codes("lift", { by: "Ada" })).toEqual(["nothing-to-lift"]);
    expect(story().turn().codes("lift", { by: "Ada", goal: "#G1" })).toEqual(["nothing-to-lift"]);
  });

  it("takes a first pass for progress, and not a second", () => {
    const night = story({ failing: ["a", "b"], patience: 9 })
      .turn()
      .turn({}, { fixes: ["a"] });
    expect(patienceLeft(night.state)).toBe(9);
    expect(patienceLeft(night.turn({}, { breaks: ["a"] }).turn({}, { fixes: ["a"] }).state)).toBe(7);
  });

  const gainsOf = ([first, ...values], step) => {
    const night = story({ failing: [], values: { errors: first }, step });
    return values.map((errors) => night.turn({}, { values: { errors } }).state.sprintsWithoutProgress === 0);
  };

  it("takes a new best for progress: by 1 for whole numbers, else by 2% of the first shortfall, or by its step", () => {
    expect(gainsOf([400, 399, 399, 500, 399, 398])).toEqual([true, false, false, false, true]);
    expect(gainsOf([100.5, 99, 98.4, 97, 96])).toEqual([false, true, false, true]);
    expect(gainsOf([100, 99.5, 99, 98])).toEqual([false, false, true]);
    expect(gainsOf([400, 396, 395, 391], 5)).toEqual([false, true, false]);
  });

  it("takes no first number for progress, and goes on from it", () => {
    const night = story({ failing: [], values: { errors: false } });
    expect([9, 8].map((errors) => night.turn({}, { values: { errors } }).state.sprintsWithoutProgress)).toEqual([1, 0]);
  });

  it("takes nothing from a void report", () => {
    const night = story({ failing: ["a", "b"] })
      .turn()
      .change({ fixes: ["a"] })
      .assess({ changedPins: ["a.test.js"] });
    expect(night.state.sprintsWithoutProgress).toBe(1);
  });
});

describe("unfinished work", () => {
  it("goes on at once and uses no try, four times for a gap in one goal", () => {
    const night = story({ failing: ["a", "b"] }).turns(14, { unfinished: true });
    expect(night.worked.join("")).toBe("aaaaabbbbbabaa");
    expect(night.count("goal.retired")).toBe(1);
  });

  it("goes before a gap that is owed its first try, unless it passes", () => {
    const start = () =>
      story({ failing: ["b"], passing: ["a"] })
        .look({ breaks: ["a"] })
        .derive()
        .look({ fixes: ["a"] });
    const unfinished = { unfinished: true, outcome: "failed" };
    expect(
      start()
        .sprint({ breaks: ["a"] }, unfinished)
        .next().gap,
    ).toBe("b");
    expect(
      start()
        .sprint({ breaks: ["a"], fixes: ["b"] }, unfinished)
        .next().gap,
    ).toBe("a");
  });

  it("is an abort like any other if it aborted", () => {
    expect(
      story({ failing: ["a", "b"] })
        .turn({ unfinished: true, outcome: "aborted" })
        .next().gap,
    ).toBe("b");
  });

  it("claims no review, and neither does a question or an interruption", () => {
    const reviewsAfter = (closing) =>
      story({ failing: [], reviews: ["readme"] })
        .turn(closing)
        .having("review").length;
    expect(
      [{}, { unfinished: true }, { question: "Which?" }, { interrupted: true, outcome: "done" }].map(reviewsAfter),
    ).toEqual([1, 0, 0, 0]);
  });
});

describe("confirming", () => {
  const passing = () =>
    story()
      .turn({}, { fixes: ["lint"] })
      .close();

  it("asks for one more report before DONE", () => {
    const night = passing();
    expect(night.next()).toMatchObject({
      action: "ASSESS",
      reason: "Everything passes, so it is measured once more from nothing.",
      command: { confirm: true },
    });
    expect(night.look().state.report.confirm).toBe(true);
    expect(night.next().action).toBe("DONE");
  });

  it("goes back to work if that one fails", () => {
    const night = passing().look({ breaks: ["lint"] });
    expect(night.shown.eval.gaps).toEqual([{ id: "lint", kind: "regression" }]);
    expect(
      night
        .turn({}, { fixes: ["lint"] })
        .close()
        .next().command.confirm,
    ).toBe(true);
  });

  it("is the gate's to decide: only after a fresh report, not void, in which everything passed", () => {
    const confirms = (night) => night.change({ fixes: ["lint"] }).assess({ confirm: true }).data.confirm;
    expect(confirms(story({ passing: ["docs"] }))).toBeUndefined();
    expect(confirms(passing().newBaseline())).toBeUndefined();
    expect(confirms(passing().assess({ changedPins: ["a.test.js"] }))).toBeUndefined();
    expect(story().turn().attempt().next().command).not.toHaveProperty("confirm");
  });

  it("asks for a fresh measurement when the files have changed after DONE, since the gate will take it as one", () => {
    expect(passing().look({}, { tree: "old" }).next({ tree: "new" }).command.confirm).toBe(true);
  });
});

describe("a judged criterion", () => {
  const judged = () => story({ failing: ["lint"], judged: ["clear"], mission: { budget: { usd: 1 } } });
  const verdict = (night, passed, fields) =>
    night.assess({ results: [...night.results, { criterion: "clear", passed, cause: "I read it" }], ...fields });
  const result = (night) => night.state.report.results[1];

  it("starts as failing, and its verdict stands until the judge is asked again", () => {
    const night = judged();
    expect(result(night)).toEqual({
      criterion: "clear",
      passed: false,
      cause: "no judge has been asked yet",
      standing: true,
    });
    verdict(night, true, { tree: "t", commit: "c" });
    expect(result(night.assess())).toEqual({ criterion: "clear", passed: true, cause: "I read it", standing: true });
    expect(night.of("clear").judgment).toEqual({ passed: true, reason: "I read it", tree: "t", commit: "c" });
    expect(result(verdict(night, false).assess()).passed).toBe(false);
  });

  it("is owed a verdict after a sprint has worked on it", () => {
    const night = judged().turn().turn({ outcome: "aborted" }).turn();
    expect(night.having("awaitsJudge")).toEqual([]);
    expect(night.turn().having("awaitsJudge")).toEqual(["clear"]);
    expect(verdict(night, false).having("awaitsJudge")).toEqual([]);
  });

  it("is owed none for work that didn't land, and keeps its own beside another's", () => {
    const night = story({ failing: ["lint"], judged: ["clear", "short"] })
      .turn()
      .turn({ landed: false });
    expect(night.having("awaitsJudge")).toEqual([]);
    expect(verdict(night.turn({ landed: true }), true).having("awaitsJudge")).toEqual(["short"]);
    night.assess({ results: [...night.results, { criterion: "short", passed: false }] });
    expect(night.assess().state.report.results.map(({ passed }) => passed)).toEqual([false, true, false]);
    expect(verdict(judged(), true).having("awaitsJudge")).toEqual([]);
  });

  it("is in no line while it stands, and a yes keeps less of its reason than a no", () => {
    const lengthAfter = (passed) =>
      judged().assess({
        results: [
          { criterion: "lint", passed },
          { criterion: "clear", passed, cause: "x".repeat(9000) },
        ],
      }).data.results[1].cause.length;
    expect([lengthAfter(true), lengthAfter(false)]).toEqual([300, 2000]);
    expect(verdict(judged(), true).assess().data.results).toEqual([{ criterion: "lint", passed: false }]);
  });

  it("keeps the verdict of one branch through the reports of another that never asked", () => {
    const night = judged();
    const [asked, other] = [verdict(night.branch(), true), night.look().look().look()];
    for (const merged of [asked.merge(other), other.merge(asked)])
      expect([merged.next().action, result(merged.assess()).passed]).toEqual(["ASSESS", true]);
  });

  it("costs money from the budget, and no sprint", () => {
    const night = verdict(judged(), false, { usage: { usd: 1, tokens: 7 } }).do("evaluate");
    expect([night.state.spent, night.next().cause]).toEqual([{ sprints: 0, usd: 1, tokens: 7 }, "budget"]);
  });
});
