import { describe, expect, it } from "vitest";
import { minutesIn, story } from "../../../core/test/story.ts";
import { blocked } from "./blocked.ts";

const TWO = { failing: ["lint", "docs"], attemptsPerGap: 1 };

describe("the tick table, with a goal in flight", () => {
  it("10: closes a met goal, with no sprint or skip for its untried gaps", () => {
    expect(
      story(TWO)
        .derive()
        .sprint({ fixes: ["lint", "docs"] })
        .next(),
    ).toEqual({
      action: "CLOSE_GOAL",
      role: "mission-planner",
      reason: "Goal G1 is met: lint, docs.",
      goal: "#G1",
      eval: "#E2",
      argv: ["goal", "close", "#G1", "--eval", "#E2"],
      command: { type: "closeGoal", goal: "#G1", eval: "#E2" },
    });
  });

  it("11: skips a gap that passes untried, even with the budget spent", () => {
    const night = story({ ...TWO, mission: { budget: { sprints: 1 } } })
      .derive()
      .sprint({ fixes: ["docs"] });
    expect(night.next()).toStrictEqual({
      action: "SKIP",
      role: "supervisor",
      reason: "docs passes already, so its sprint is skipped.",
      goal: "#G1",
      gap: "docs",
      argv: ["sprint", "skip"],
      command: { type: "skipSprint", goal: "#G1", gap: "docs" },
    });
    expect(night.do("createIntents").next().command.intent).toBe("#I2");
  });

  it("12: starts a sprint on a new goal's source eval, and runs the agent if there is one", () => {
    expect(story().derive().next()).toEqual({
      action: "SPRINT",
      role: "supervisor",
      reason: "lint is the next gap to work on in goal G1.",
      goal: "#G1",
      gap: "lint",
      argv: ["sprint", "start"],
      command: { type: "startSprint", goal: "#G1", gap: "lint" },
    });
    expect(
      story({ mission: { agent: "claude" } })
        .derive()
        .next().argv,
    ).toEqual(["sprint", "exec"]);
  });

  it("12: blocks on the budget first, then on a failing agent", () => {
    const aborted = (sprints) =>
      story({ maxAborted: 1, mission: { budget: { sprints } } })
        .derive()
        .abort({ usage: { usd: 1 } })
        .next();
    expect(aborted(1).cause).toBe("budget");
    expect(aborted(2)).toEqual(
      blocked("agent-failing", "1 sprint in a row aborted.", {
        grant: "SPRINTS",
        goal: "#G1",
        hint: "mission lift --by NAME",
      }),
    );
  });

  it("12: waits out a throttle, but not past the deadline", () => {
    const until = minutesIn(10);
    const throttled = (budget) => story({ mission: { budget } }).derive().abort({ retryAt: until });
    expect(throttled().next()).toEqual({
      action: "WAIT",
      role: "supervisor",
      reason: `The agent is throttled until ${until}.`,
      until,
    });
    expect(throttled().next({ now: until }).action).toBe("SPRINT");
    expect(throttled({ deadline: minutesIn(4) }).next().until).toBe(minutesIn(4));
  });

  it("12: waits no longer than the throttle for a later deadline", () => {
    const night = story({ mission: { budget: { deadline: minutesIn(60) } } })
      .derive()
      .abort({ retryAt: minutesIn(10) });
    expect(night.next().until).toBe(minutesIn(10));
  });

  it("13: retires a goal that has no work left, even with the budget spent", () => {
    expect(
      story({ ...TWO, mission: { budget: { sprints: 2 } } })
        .derive()
        .sprint()
        .sprint()
        .next(),
    ).toEqual({
      action: "RETIRE_GOAL",
      role: "mission-planner",
      reason: "Goal G1 has had its sprints, and still fails on lint, docs.",
      goal: "#G1",
      eval: "#E3",
      argv: ["goal", "retire", "#G1", "--eval", "#E3"],
      command: { type: "retireGoal", goal: "#G1", eval: "#E3" },
    });
  });

  it("13: measures and evaluates the last sprint before it retires", () => {
    const night = story({ attemptsPerGap: 1 }).derive();
    expect([night.attempt().next().action, night.assess().next().action]).toEqual(["ASSESS", "EVALUATE"]);
  });

  it("13: evaluates for the goal before it retires, if another writer skipped a failing gap", () => {
    const night = story({ attemptsPerGap: 1 })
      .derive()
      .do("startSprint")
      .forge("sprint.closed", { sprint: "#S1", outcome: "skipped" });
    expect([night.next().action, night.do("evaluate").next().action]).toEqual(["EVALUATE", "RETIRE_GOAL"]);
  });
});
