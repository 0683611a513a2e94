import { describe, expect, it } from "vitest";
import { draft, story } from "../story.ts";

const FOUR = { failing: ["lint", "docs", "types", "tests"] };

describe("deriving a goal", () => {
  it("takes the first three gaps, or as many as asked", () => {
    expect(story(FOUR).derive().wrote).toEqual([
      ["goal.derived", "mission-planner", { eval: "#E1", baseline: "#B1", gaps: ["lint", "docs", "types"] }],
    ]);
    expect(story({ ...FOUR, gapsPerGoal: 2 }).derive().gaps).toEqual(["lint", "docs"]);
    expect(story(FOUR).derive({ top: 1 }).gaps).toEqual(["lint"]);
  });

  it("takes a person's pick, under their name", () => {
    expect(story(FOUR).derive({ pick: ["tests", "docs", "tests"], by: "Ada" }).wrote).toEqual([
      ["goal.derived", "Ada", { eval: "#E1", baseline: "#B1", gaps: ["tests", "docs"] }],
    ]);
    expect(story().derive({ by: "Ada" }).wrote[0][1]).toBe("mission-planner");
  });

  it("refuses a pick that is empty, unsigned or beside top", () => {
    for (const fields of [{ pick: [], by: "Ada" }, { pick: ["lint"] }, { pick: ["lint"], by: "Ada", top: 1 }]) {
      expect(story().refusal("deriveGoal", fields)).toBe(
        "invalid-command: `pick` takes at least one gap, needs `by`, and can't stand beside `top`.",
      );
    }
  });

  it("refuses a pick of something that isn't failing", () => {
    expect(story({ passing: ["tests"] }).refusal("deriveGoal", { pick: ["tests"], by: "Ada" })).toBe(
      "unknown-gap: tests is not a failing criterion. Pick from: lint.",
    );
  });

  it("leaves the choice to a person in a spoon-fed mission", () => {
    const night = story({ mission: { mode: "spoon-fed" } });
    expect(night.codes("deriveGoal")).toEqual(["pick-goal"]);
    expect(night.derive({ pick: ["lint"], by: "Ada" }).gaps).toEqual(["lint"]);
  });

  it("refuses a second goal in flight", () => {
    expect(story().derive().refusal("deriveGoal")).toBe(
      "goal-in-flight: Goal G1 is still in flight. → mission goal check",
    );
  });

  it("needs the whole-mission eval of a fresh report", () => {
    const stale = "eval-stale: The newest report has not been evaluated for the whole mission. → mission evaluate";
    expect(draft().approve().codes("deriveGoal")).toEqual(["state-stale"]);
    expect(draft().approve().assess().refusal("deriveGoal")).toBe(stale);
    expect(story().assess().refusal("deriveGoal")).toBe(stale);
    expect(story(FOUR).derive().exhaust().do("retireGoal").refusal("deriveGoal")).toBe(stale);
  });

  it("tells an older eval from one that never was", () => {
    const night = story().look();
    expect(night.refusal("deriveGoal", { eval: "#E1" })).toBe(
      "eval-not-newest: Eval E1 is not the newest eval. → mission goal derive",
    );
    expect(night.refusal("deriveGoal", { eval: "ABCDEF" })).toBe("unknown-eval: There is no eval ABCDEF.");
    expect(night.codes("deriveGoal", { eval: "#E1" }, { past: undefined })).toEqual(["unknown-eval"]);
    expect(draft().approve().assess().codes("deriveGoal", { eval: "ABCDEF" })).toEqual(["unknown-eval"]);
  });

  it("makes no goal of a mission that is met", () => {
    expect(
      story()
        .look({ fixes: ["lint"] })
        .refusal("deriveGoal"),
    ).toBe("eval-met: The mission has no gap to make a goal of.");
  });
});

describe("closing a goal", () => {
  const fixed = () =>
    story({ ...FOUR, gapsPerGoal: 1 })
      .derive()
      .sprint({ fixes: ["lint"] });

  it("closes on a met eval, once", () => {
    const night = fixed().do("closeGoal");
    expect(night.wrote).toEqual([["goal.met", "mission-planner", { goal: "#G1", eval: "#E2" }]]);
    expect(night.do("closeGoal").wrote).toEqual([]);
    expect(night.refusal("retireGoal")).toBe("goal-met: Goal G1 is already met. → mission tick");
  });

  it("remembers that an older goal was met", () => {
    const night = fixed().close().derive();
    expect(night.do("closeGoal", { goal: "#G1" }).wrote).toEqual([]);
    expect(night.codes("retireGoal", { goal: "#G1" })).toEqual(["goal-met"]);
  });

  it("takes no sprint's word for it", () => {
    expect(story().derive().sprint({}, { outcome: "done", note: "All fixed!" }).refusal("closeGoal")).toBe(
      "eval-not-met: Cannot close goal G1: still failing: lint. → mission tick",
    );
  });

  it("won't close on a measurement that later work outdated", () => {
    expect(
      fixed()
        .do("newIntent", { gap: "lint" })
        .do("startSprint", { intent: "#I2" })
        .do("closeSprint")
        .refusal("closeGoal"),
    ).toBe(
      "eval-not-met: Cannot close goal G1: work was recorded after the newest measurement began. → mission assess",
    );
  });

  it("won't close on the eval of an older report, or of the whole mission", () => {
    const unevaluated =
      "eval-not-met: Cannot close goal G1: the newest report has not been evaluated for it. → mission evaluate";
    expect(fixed().assess().refusal("closeGoal")).toBe(unevaluated);
    expect(story().derive().refusal("closeGoal")).toBe(unevaluated);
  });

  it("won't close on a named eval that is old or unknown", () => {
    const night = fixed().look();
    expect(night.refusal("closeGoal", { eval: "#E2" })).toBe(
      "eval-not-met: Cannot close goal G1: the eval named is not the newest. → mission goal close",
    );
    expect(night.refusal("closeGoal", { eval: "ABCDEF" })).toBe("unknown-eval: There is no eval ABCDEF.");
    expect(night.codes("closeGoal", { eval: "#E2" }, { past: undefined })).toEqual(["unknown-eval"]);
  });

  it("has nothing to close before a goal is derived", () => {
    expect(story().refusal("closeGoal")).toBe("unknown-goal: No goal has been derived yet. → mission tick");
    expect(story().refusal("closeGoal", { goal: "ABCDEF" })).toBe("unknown-goal: There is no goal ABCDEF.");
  });
});
