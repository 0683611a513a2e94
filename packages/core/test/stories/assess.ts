import { brokenBetween } from "@mission-ledger/core/gaps";
import { describe, expect, it } from "vitest";
import { draft, story } from "../story.ts";

describe("assessing", () => {
  it("records one result for each criterion, in the mission's order", () => {
    const night = draft({ values: { errors: 3 } }).approve();
    const results = [
      { criterion: "errors", value: -0, flaky: true },
      { criterion: "lint", passed: false, cause: "x".repeat(400), flaky: false },
    ];
    const extras = { tree: "t1", commit: "c1", unpinned: ["new.test.js"], supplied: true };
    const recorded = [
      { criterion: "lint", passed: false, cause: "x".repeat(300) },
      { criterion: "errors", passed: true, value: 0, flaky: true },
    ];
    expect(night.assess({ results, ...extras }).wrote).toStrictEqual([
      ["state.assessed", "state-assessor", { baseline: "#B1", seen: 0, results: recorded, changedPins: [], ...extras }],
    ]);
  });

  it("lets a value and a target overrule a claim, and takes the claim where either is missing", () => {
    const night = draft({ values: { errors: 3, warnings: 1 } }).approve();
    const results = [
      { criterion: "lint", passed: true, value: 9 },
      { criterion: "errors", passed: true, value: 3 },
      { criterion: "warnings", passed: true },
    ];
    expect(night.assess({ results }).data.results.map(({ passed }) => passed)).toEqual([true, false, true]);
  });

  it("names the results that are missing, foreign or doubled", () => {
    const night = draft({ failing: ["lint", "docs", "tests"] }).approve();
    const results = ["tests", "tests", "typo", "typo"].map((criterion) => ({ criterion, passed: true }));
    expect(night.refusal("assess", { results: [{ criterion: "lint", value: 1 }, ...results] }).split("\n")).toEqual([
      "invalid-results: Each criterion needs a result with `passed`, or a `value` for its target. None for: lint, docs.",
      "invalid-results: These results are for no criterion of the mission: typo, typo.",
      "invalid-results: These criteria have more than one result: tests.",
    ]);
    expect(night.codes("assess")).toEqual(["invalid-results"]);
  });

  it("refuses a value that is not finite", () => {
    expect(story().refusal("assess", { results: [{ criterion: "lint", value: Number.NaN }] })).toBe(
      "invalid-results: results[0].value must be a finite number",
    );
  });

  it("refuses a measurement that a sprint or a new baseline overtook", () => {
    const night = story().derive();
    const began = { ...night.attempt().next().command, results: night.results };
    const stale = "state-stale: The mission moved on while this was being measured. → mission assess";
    expect(night.branch().attempt().refusal("assess", began)).toBe(stale);
    expect(night.branch().newBaseline().refusal("assess", began)).toBe(stale);
    expect(night.refusal("assess", began)).toBe("");
  });

  it("counts a void report toward nothing", () => {
    const night = story()
      .derive()
      .attempt()
      .change({ fixes: ["lint"] })
      .assess({ changedPins: ["a.test.js"] });
    expect(night.codes("evaluate")).toEqual(["pins-changed"]);
    expect(night.codes("closeGoal")).toEqual(["pins-changed"]);
    expect(night.codes("retireGoal")).toContain("pins-changed");
    expect(night.look({ breaks: ["lint"] }).data.gaps).toEqual([{ id: "lint", kind: "open" }]);
    expect(
      story()
        .assess({ changedPins: ["a.test.js"] })
        .codes("deriveGoal"),
    ).toEqual(["pins-changed"]);
  });
});

describe("evaluating", () => {
  it("puts regressions first, then follows the mission's order", () => {
    const night = story({ failing: ["lint", "docs"], passing: ["tests", "build"] }).look({ breaks: ["build"] });
    const gaps = [
      { id: "build", kind: "regression" },
      { id: "lint", kind: "open" },
      { id: "docs", kind: "open" },
    ];
    expect(night.wrote).toEqual([
      ["eval.made", "evaluator", { state: "#R2", baseline: "#B1", goal: null, met: false, gaps }],
    ]);
  });

  it("calls a gap a regression if it passed in any report of this baseline", () => {
    const night = story()
      .look({ fixes: ["lint"] })
      .look({ breaks: ["lint"] })
      .look();
    expect(night.data.gaps).toEqual([{ id: "lint", kind: "regression" }]);
    expect(night.newBaseline().look().data.gaps).toEqual([{ id: "lint", kind: "open" }]);
  });

  it("holds a goal to its own gaps and to every regression", () => {
    const night = story({ failing: ["lint", "docs", "types"], passing: ["tests"], gapsPerGoal: 2 }).derive();
    const { goal, gaps } = night.sprint({ fixes: ["lint"], breaks: ["tests"] }).data;
    expect([goal, gaps.map(({ id }) => id)]).toEqual(["#G1", ["tests", "docs"]]);
    expect(night.sprint({ fixes: ["docs", "tests"] }).data).toMatchObject({ met: true, gaps: [] });
  });

  it("evaluates a report once for the mission and once for a goal", () => {
    const night = story();
    expect(night.do("evaluate").wrote).toEqual([]);
    expect(night.derive().do("evaluate").data.goal).toBe("#G1");
    expect(night.do("evaluate").wrote).toEqual([]);
  });

  it("lists ten gaps in its line, and all of them in the state, for the mission or a goal", () => {
    const failing = Array.from({ length: 25 }, (_, index) => `c${index}`);
    const night = story({ failing, gapsPerGoal: 12, attemptsPerGap: 1, patience: 99 });
    const counts = () => [night.data.gaps.length, night.data.more, night.state.eval.gaps.length];
    expect(counts()).toEqual([10, 15, 25]);
    night.derive().exhaust();
    expect(counts()).toEqual([10, 2, 12]);
    expect(night.do("retireGoal").data.open).toEqual(failing.slice(0, 12));
  });

  it("needs a report of this baseline", () => {
    expect(draft().approve().refusal("evaluate")).toBe("state-stale: Nothing has been measured yet. → mission assess");
    expect(story().newBaseline().refusal("evaluate")).toBe(
      "state-stale: The baseline has changed since the newest measurement began. → mission assess",
    );
  });

  it("refuses a step that names an older report, or no goal once there is one", () => {
    const stale = "state-stale: The newest report or the goal in flight is no longer the one named. → mission evaluate";
    expect(story().assess().refusal("evaluate", { state: "#R1" })).toBe(stale);
    expect(story().derive().refusal("evaluate", { state: "#R1", goal: null })).toBe(stale);
  });

  it("tells what broke between two sets of results", () => {
    const night = draft({ failing: ["lint", "docs"], passing: ["tests", "build"] });
    const before = night.results;
    expect(brokenBetween(before, night.change({ fixes: ["lint"], breaks: ["build"] }).results)).toEqual(["build"]);
  });

  it("counts no more gaps where the line holds all ten", () => {
    expect(story({ failing: [..."abcdefghij"] }).data).not.toHaveProperty("more");
  });

  it("keeps the gaps of a line that a merge has parted from its report or goal, and never ends up with none", () => {
    const gaps = [{ id: "old", kind: "open" }];
    const folded = (night, data) =>
      night.forge("eval.made", { state: "#R1", baseline: "#B1", goal: null, met: false, gaps, more: 1, ...data }).state
        .eval.gaps;
    const nights = [story().assess(), story().derive(), story({ failing: [], passing: ["tests"] }), draft().approve()];
    expect([...nights.map((night) => folded(night)), folded(story(), { more: undefined })]).toEqual(
      Array(5).fill(gaps),
    );
  });

  it("puts back into a report only what a judge had said", () => {
    const report = { baseline: "#B1", seen: 1, results: [], changedPins: [] };
    const { results } = story({ judged: ["clear"] }).forge("state.assessed", report).state.report;
    expect(results).toMatchObject([{ criterion: "clear", standing: true }]);
  });
});

it("keeps an agent from measuring a sprint that the runner may roll back", () => {
  const night = story({ mission: { rollback: true } }).derive();
  const asAgent = () => night.ask({ type: "assess", results: night.results }, { agent: true }).problems;
  expect(asAgent()).toBeUndefined();
  night.do("startSprint", { owner: "runner" });
  expect(asAgent()).toEqual([
    {
      code: "sprint-owned",
      message: "The runner measures this sprint when you exit.",
      hint: "mission assess --dry-run",
    },
  ]);
});
