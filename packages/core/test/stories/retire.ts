import { retireProblems } from "@mission-ledger/core/retire";
import { describe, expect, it } from "vitest";
import { draft, story } from "../story.ts";

const tried = (setting) =>
  story({ attemptsPerGap: 1, ...setting })
    .derive()
    .exhaust();

describe("retiring a goal", () => {
  it("gives up a goal that has had its sprints, once", () => {
    const night = tried();
    expect(retireProblems(night.state)).toEqual([]);
    expect(night.do("retireGoal").wrote).toEqual([
      ["goal.retired", "mission-planner", { goal: "#G1", eval: "#E2", state: "#R2", baseline: "#B1", open: ["lint"] }],
    ]);
    expect(night.do("retireGoal").wrote).toEqual([]);
  });

  it("lists as open only its own gaps that still fail", () => {
    const night = story({ failing: ["lint", "docs"], passing: ["tests"] })
      .derive()
      .sprint({ fixes: ["lint"], breaks: ["tests"] });
    expect(night.exhaust().do("retireGoal").data.open).toEqual(["docs"]);
  });

  it("waits for every gap to have an intent", () => {
    expect(
      story({ failing: ["lint", "docs", "types"] })
        .derive()
        .sprint()
        .refusal("retireGoal"),
    ).toBe("gap-without-intent: Goal G1 has no intent for docs, types. → mission goal intents");
  });

  it("waits for every intent to have its sprint, an extra one too", () => {
    expect(
      tried({ failing: ["lint", "docs"] })
        .do("newIntent", { gap: "docs" })
        .refusal("retireGoal"),
    ).toBe("intent-without-plan: Goal G1 has an intent waiting for docs. → mission goal next");
  });

  it("waits for its open sprint", () => {
    expect(story().derive().sprint().do("startSprint").refusal("retireGoal")).toBe(
      "sprint-open: Goal G1 has sprint S2 open. → mission sprint close",
    );
  });

  it("doesn't wait for the sprint of another goal", () => {
    const night = tried().forge("plan.created", { intent: "ANOTHER", expires: "2030-01-01T00:00:00Z" });
    expect(night.codes("retireGoal")).toEqual([]);
  });

  it("needs an eval that exists", () => {
    expect(tried().refusal("retireGoal", { eval: "ABCDEF" })).toBe("unknown-eval: There is no eval ABCDEF.");
    expect(tried().codes("retireGoal", { eval: "#E1" }, { past: undefined })).toEqual(["unknown-eval"]);
  });

  it("gives every fault of an old eval", () => {
    expect(tried().refusal("retireGoal", { eval: "#E1" }).split("\n")).toEqual([
      "eval-not-newest: Eval E1 is not the newest eval. → mission goal retire",
      "eval-not-of-goal: Eval E1 is not for goal G1. → mission evaluate",
      "eval-stale: Eval E1 is not of the newest report. → mission evaluate",
    ]);
    expect(tried().look().codes("retireGoal", { eval: "#E2" })).toEqual(["eval-not-newest", "eval-stale"]);
  });

  it("won't give up a goal that is met", () => {
    expect(
      tried()
        .look({ fixes: ["lint"] })
        .refusal("retireGoal"),
    ).toBe("eval-met: Eval E3 lists no gap, so there is nothing to give up on. → mission goal close");
  });

  it("needs the newest report evaluated", () => {
    expect(tried().assess().codes("retireGoal")).toEqual(["eval-stale"]);
  });

  it("needs the last sprint measured", () => {
    expect(story().derive().sprint().attempt().refusal("retireGoal")).toBe(
      "state-stale: Work was recorded since the newest measurement began. → mission assess",
    );
  });

  it("returns every problem that applies", () => {
    const night = story({ failing: ["lint", "docs", "types"] })
      .derive()
      .assess({ changedPins: ["a.test.js"] })
      .attempt();
    night.do("newIntent", { gap: "lint" }).do("newIntent", { gap: "lint" }).do("startSprint");
    expect(night.codes("retireGoal")).toEqual([
      "gap-without-intent",
      "intent-without-plan",
      "sprint-open",
      "eval-not-of-goal",
      "eval-stale",
      "state-stale",
      "pins-changed",
    ]);
  });

  it("refuses, as closing does, a goal that another writer derived from nothing", () => {
    const night = draft().approve().forge("goal.derived", { eval: "NOWHERE", baseline: "#B1", gaps: [] });
    expect(night.codes("retireGoal")).toEqual(["unknown-eval", "state-stale"]);
    expect(night.codes("closeGoal", { eval: "NOWHERE" })).toEqual(["unknown-eval"]);
    expect(night.branch().assess().codes("closeGoal")).toEqual(["eval-not-met"]);
    night.forge("eval.made", { state: "NOWHERE", baseline: "#B1", goal: "#G1", met: false, gaps: [] });
    expect(night.codes("retireGoal")).toEqual(["eval-stale", "state-stale"]);
  });

  it("is not needed for a gap that another writer made of no criterion", () => {
    const night = story().forge("goal.derived", { eval: "#E1", baseline: "#B1", gaps: ["gone"] });
    night.forge("state.assessed", {
      baseline: "#B1",
      seen: 1,
      changedPins: [],
      results: [{ criterion: "gone", passed: false, value: 1 }],
    });
    expect(night.sprint().next().action).toBe("CLOSE_GOAL");
  });

  it("needs a goal", () => {
    expect(story().codes("retireGoal")).toEqual(["unknown-goal"]);
    expect(tried().codes("retireGoal", { goal: "ABCDEF" })).toEqual(["unknown-goal"]);
    expect(tried().codes("retireGoal", { goal: "ABCDEF" }, { past: undefined })).toEqual(["unknown-goal"]);
  });
});

describe("a retired goal", () => {
  const work = [["createIntents"], ["newIntent", { gap: "lint" }], ["startSprint"], ["skipSprint"], ["closeGoal"]];

  it("takes no more work, however old it is", () => {
    const night = tried({ failing: ["lint", "docs"], gapsPerGoal: 1 }).retire();
    const retired = "goal-retired: Goal G1 is retired. Its gaps can only return in a new goal. → mission";
    for (const [type, fields] of work) expect(night.refusal(type, fields)).toBe(`${retired} lift G1 --by NAME`);
    night.derive().retire().lift("#G1").derive();
    for (const [type, fields] of work) expect(night.refusal(type, { ...fields, goal: "#G1" })).toBe(`${retired} tick`);
    expect(night.do("retireGoal", { goal: "#G1" }).wrote).toEqual([]);
  });

  it("is known as retired while it holds, even to a caller that keeps no past", () => {
    const night = tried({ failing: ["lint", "docs"], gapsPerGoal: 1 })
      .retire()
      .derive();
    expect(night.codes("closeGoal", { goal: "#G1" }, { past: undefined })).toEqual(["goal-retired"]);
  });

  it("can't be reached through one of its intents", () => {
    const night = tried().retire().lift().derive();
    expect(night.codes("startSprint", { intent: "#I1" })).toEqual(["goal-retired"]);
  });
});
