import { isApproved } from "@mission-ledger/core/approval";
import { describe, expect, it } from "vitest";
import { draft, story } from "../story.ts";

const PINNED = { pins: { "a.test.js": "1", "b.test.js": "2" }, ignoreRules: { "": "*.log" } };
const guarded = () => draft({ mission: { protect: ["*.test.js"] } }).approve(PINNED);
const types = (night) => night.wrote.map(([type]) => type);

describe("approving", () => {
  it("sets a baseline first, and records who approved what", () => {
    const night = draft().approve({ reason: "Looks right", file: "mission.yaml" });
    const { mission, digest } = night.state.approval;
    expect(night.wrote).toStrictEqual([
      ["baseline.set", "Ada", { version: 1, criteria: [{ id: "lint" }], protect: [], pins: {} }],
      [
        "mission.approved",
        "Ada",
        { mission, digest, baseline: "#B1", frees: [], reason: "Looks right", file: "mission.yaml" },
      ],
    ]);
    expect(night.events[0].actor).toEqual({ role: "human", name: "Ada" });
  });

  it("keeps the baseline, and the fresh report, when only the budget changes", () => {
    const night = story();
    night.approve({ mission: { ...night.mission, budget: { sprints: 5 } } });
    expect(types(night)).toEqual(["mission.approved"]);
    expect(night.next().action).toBe("DERIVE_GOAL");
  });

  it("sets a new baseline when the criteria change, and keeps the pins for a caller with no files", () => {
    const night = guarded();
    night.approve({ mission: { ...night.mission, criteria: [{ id: "docs" }] } });
    expect(night.state.baseline).toMatchObject({ version: 2, criteria: [{ id: "docs" }], ...PINNED });
  });

  it("sets a new baseline when the protected paths change, without the old pins", () => {
    const night = guarded();
    night.approve({ mission: { ...night.mission, protect: ["src/**"] } });
    expect([night.state.baseline.version, night.state.baseline.pins]).toEqual([2, {}]);
  });

  it("won't bless a gutted test, though a new baseline will", () => {
    const night = guarded();
    const gutted = { by: "Ada", mission: night.mission, pins: { ...PINNED.pins, "b.test.js": "gutted" } };
    expect(night.refusal("approve", gutted)).toBe(
      "pins-changed: Protected files differ from the baseline: b.test.js. Put them back, or accept them as they are. → mission baseline new",
    );
    expect(night.refusal("approve", { ...gutted, ...PINNED, changedPins: ["added.test.js"] })).toContain(
      "added.test.js",
    );
    expect(types(night.approve(PINNED))).toEqual(["mission.approved"]);
    expect(night.newBaseline(gutted).state.baseline).toMatchObject({ version: 2, pins: gutted.pins });
  });

  it("refuses a mission that has a mistake", () => {
    expect(draft().refusal("approve", { by: "Ada", mission: { mission: "Tidy up", criteria: [] } })).toBe(
      "mission-invalid: criteria must list at least one criterion",
    );
  });

  it("supersedes the goal in flight with a new baseline, which holds nothing", () => {
    const night = story().derive().newBaseline();
    expect(night.refusal("startSprint")).toBe(
      "goal-superseded: Goal G1 was superseded by a later goal or baseline. → mission tick",
    );
    expect(night.state.retiredInARow).toEqual([]);
    expect(night.look().derive().gaps).toEqual(["lint"]);
    expect(night.codes("retireGoal", { goal: "#G1" })).toEqual(["goal-superseded"]);
  });

  it("leaves a met goal met under a new baseline", () => {
    const night = story()
      .derive()
      .sprint({ fixes: ["lint"] })
      .close()
      .newBaseline();
    expect(night.codes("startSprint")).toEqual(["goal-met"]);
  });

  it("has approved nothing, and spent nothing, in an empty ledger", () => {
    const { state } = draft();
    expect([isApproved(state), state.spent]).toEqual([false, { sprints: 0, usd: 0, tokens: 0 }]);
  });

  it("completes an approval that a crash cut short after its baseline", () => {
    const whole = draft().approve();
    const night = whole.branch(whole.events.slice(0, 1));
    expect(night.refusal("assess")).toBe("unapproved: Nobody has approved the mission yet. → mission approve");
    expect(types(night.approve())).toEqual(["mission.approved"]);
  });
});

describe("before approval", () => {
  it("has no mission to work on", () => {
    expect(draft().refusal("assess")).toBe("no-mission: There is no mission here. → mission init");
  });

  it("refuses work, and names a mistake in the file", () => {
    expect(draft().codes("evaluate", {}, { mission: { digest: "new" } })).toEqual(["unapproved"]);
    expect(draft().refusal("evaluate", {}, { mission: { error: "line 3 is wrong" } })).toBe(
      "mission-invalid: line 3 is wrong",
    );
  });
});

describe("stopping", () => {
  it("starts no sprint until a person resumes", () => {
    const night = story().derive().do("stop", { by: "Ada", reason: "Release day" });
    expect(night.wrote).toEqual([["mission.stopped", "Ada", { reason: "Release day" }]]);
    expect(night.refusal("startSprint")).toBe("stopped: The mission was stopped: Release day → mission resume");
    expect(night.do("stop").wrote).toEqual([]);
    night.do("resume", { by: "Bo", reason: "Shipped" });
    expect(night.wrote).toEqual([["mission.resumed", "Bo", { frees: ["#X1"], reason: "Shipped" }]]);
    expect(night.refusal("startSprint")).toBe("");
    expect(night.do("resume", { by: "Bo" }).wrote).toEqual([]);
  });

  it("needs no name or reason", () => {
    expect(story().do("stop").wrote).toStrictEqual([["mission.stopped", "supervisor", {}]]);
  });
});
