import { describe, expect, it } from "vitest";
import { story } from "../story.ts";

const counting = (errors, setting) =>
  story({ failing: [], values: { errors }, attemptsPerGap: 1, ...setting }).derive();
const earnsAnotherTry = (night, errors, changes) =>
  night.sprint({ values: { errors }, ...changes }).next().action === "SPRINT";

describe("progress", () => {
  it("takes 400 errors to none in one goal, at 40 a sprint", () => {
    const night = story({ failing: [], values: { errors: 400 } }).run((_, { errors }) => ({
      values: { errors: errors - 40 },
    }));
    expect([night.next().action, night.count("goal.derived"), night.count("sprint.closed")]).toEqual(["DONE", 1, 10]);
  });

  it("is a cut of at least 2% of the starting shortfall", () => {
    expect(earnsAnotherTry(counting(400), 393)).toBe(false);
    expect(earnsAnotherTry(counting(400), 392)).toBe(true);
    expect(earnsAnotherTry(counting(400).sprint({ values: { errors: 100 } }), 93)).toBe(false);
  });

  it("is a cut of at least the criterion's own step, however binary rounds it", () => {
    expect(earnsAnotherTry(counting(400, { step: 1 }), 399)).toBe(true);
    expect(earnsAnotherTry(counting(400, { step: 50 }), 351)).toBe(false);
    expect(earnsAnotherTry(counting(0.3, { step: 0.2 }), 0.1)).toBe(true);
  });

  it("adds up small cuts against the best so far", () => {
    const night = counting(400, { attemptsPerGap: 2 }).sprint({ values: { errors: 396 } });
    expect(earnsAnotherTry(night, 392)).toBe(true);
  });

  it("earns nothing for a number that wobbles", () => {
    const night = counting(100, { attemptsPerGap: 3, rounds: 1 }).run((_, { errors }) => ({
      values: { errors: errors === 90 ? 110 : 90 },
    }));
    expect([night.next().cause, night.count("sprint.closed")]).toEqual(["gaps-held", 4]);
  });

  it("earns nothing for sitting on a bound that it must pass", () => {
    const night = counting(5, { mission: { criteria: [{ id: "errors", target: "< 5" }] } });
    expect(earnsAnotherTry(night, 5)).toBe(false);
  });

  it("earns nothing while another criterion is broken, and is counted once that is mended", () => {
    const night = counting(400, { passing: ["tests"] });
    expect(earnsAnotherTry(night, 100, { breaks: ["tests"] })).toBe(false);
    expect(night.look({ fixes: ["tests"] }).next().action).toBe("SPRINT");
  });

  it("is not cancelled by a gap that has never passed", () => {
    const night = story({ values: { errors: 400 }, attemptsPerGap: 1 }).derive({ pick: ["errors"], by: "Ada" });
    expect(earnsAnotherTry(night, 100)).toBe(true);
  });

  it("counts on a gap that is itself the only regression", () => {
    const broken = () =>
      story({ failing: [], passing: ["tests"], values: { errors: 0 }, attemptsPerGap: 1 })
        .look({ values: { errors: 50 } })
        .derive();
    expect(earnsAnotherTry(broken(), 20)).toBe(true);
    expect(earnsAnotherTry(broken(), 20, { breaks: ["tests"] })).toBe(false);
  });

  it("starts from the first value if the measure had crashed, and outlives a later crash", () => {
    const night = counting(false, { attemptsPerGap: 2 }).sprint({ values: { errors: 100 } });
    expect(night.state.goal.gaps[0]).toMatchObject({ attempts: 1, shortfall: { start: 100, best: 100 } });
    expect(earnsAnotherTry(night, 50)).toBe(true);
    expect(night.sprint({ values: { errors: false } }).state.goal.gaps[0]).toMatchObject({
      attempts: 1,
      shortfall: { best: 50 },
    });
  });

  it("has no meaning for a value without a target", () => {
    const results = (value) => [{ criterion: "lint", passed: false, value }];
    const night = story()
      .look({}, { results: results(9) })
      .derive()
      .attempt()
      .look({}, { results: results(1) });
    expect(night.state.goal.gaps[0]).toMatchObject({ attempts: 1, shortfall: null });
  });
});

describe("the recent course of a mission", () => {
  it("keeps each criterion's first reading, its last twelve, and whether it was ever flaky", () => {
    const night = story({ values: { errors: 20 } });
    night.assess({ results: [{ criterion: "lint", passed: true, flaky: true }, night.results[1]] });
    for (let errors = 19; errors > 7; errors--) night.look({ values: { errors } });
    expect(night.state.criteria.map(({ measured }) => measured)).toMatchObject([
      { first: false, recent: Array(12).fill(false), flaky: true },
      { first: 20, recent: [19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8], flaky: false },
    ]);
    expect(night.newBaseline().having("measured")).toEqual([]);
  });

  it("follows each criterion when another writer orders the results otherwise", () => {
    const night = story({ failing: ["lint", "docs"] });
    const results = [
      { criterion: "docs", passed: true },
      { criterion: "lint", passed: false },
    ];
    night.forge("state.assessed", { baseline: "#B1", seen: 1, changedPins: [], results });
    expect(night.state.criteria.map(({ measured }) => measured.recent)).toEqual([
      [false, false],
      [false, true],
    ]);
  });

  it("gives each attempt its measured effect, once", () => {
    const night = story({
      failing: [],
      passing: ["tests", "build"],
      values: { errors: 9 },
      attemptsPerGap: 3,
    }).derive();
    night.attempt({ note: "Halfway" }).sprint({ values: { errors: 5 }, breaks: ["tests"] });
    night.sprint({ values: { errors: 4 }, breaks: ["build"] }, { outcome: "failed" });
    expect(night.shown.attempts).toStrictEqual([
      {
        sprint: "#S1",
        goal: "#G1",
        gap: "errors",
        outcome: "done",
        note: "Halfway",
        before: 9,
        after: 5,
        broke: ["tests"],
      },
      { sprint: "#S2", goal: "#G1", gap: "errors", outcome: "done", before: 9, after: 5, broke: ["tests"] },
      { sprint: "#S3", goal: "#G1", gap: "errors", outcome: "failed", before: 5, after: 4, broke: ["build"] },
    ]);
  });

  it("keeps an attempt at a criterion that was dropped while it ran", () => {
    const night = story().derive().do("startSprint");
    night.approve({ mission: { mission: "Other", criteria: [{ id: "docs" }] } }).do("closeSprint");
    night.assess({ results: [{ criterion: "docs", passed: true }] });
    expect(night.shown.attempts).toStrictEqual([
      { sprint: "#S1", goal: "#G1", gap: "lint", outcome: "done", broke: [] },
    ]);
  });
});
