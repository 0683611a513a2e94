import { describe, expect, it } from "vitest";
import { minutesIn, oneRound, START, story } from "../../../core/test/story.ts";
import { blocked } from "./blocked.ts";

const TWO = { failing: ["lint", "docs"], attemptsPerGap: 1 };

describe("the tick table, with no goal in flight", () => {
  it("14: is done when every criterion passes, whatever was retired or spent", () => {
    const night = story({ maxRetired: 1, mission: { budget: { sprints: 3 } } })
      .run()
      .look({ fixes: ["lint"] })
      .look();
    expect(night.next({ now: "2037-01-01T00:00:00Z" })).toEqual({
      action: "DONE",
      role: "human",
      reason: "Every criterion passes.",
    });
  });

  it("14: evaluates again, and is not done, when a hand-written eval calls a failing report met", () => {
    const night = story();
    night.forge("eval.made", { state: night.state.report.id, baseline: "#B1", goal: null, met: true, gaps: [] });
    expect(night.next().action).toBe("EVALUATE");
    expect(night.do("evaluate").next().action).toBe("DERIVE_GOAL");
  });

  it("14: measures again once the cadence has lapsed", () => {
    const night = story({ failing: [], passing: ["tests"], cadence: "1h" }).look();
    expect(night.at(minutesIn(59)).next().action).toBe("DONE");
    expect(night.at(minutesIn(60)).next()).toMatchObject({
      action: "ASSESS",
      reason: "The mission is measured again every 1h.",
    });
    expect(night.look().next().action).toBe("DONE");
  });

  it("14: asks a person for the reviews that are owed", () => {
    expect(
      story({ failing: [], reviews: ["readme", "guide"] })
        .run()
        .next(),
    ).toEqual(
      blocked("needs-review", "Everything else passes. A person must accept or reject: readme, guide.", {
        gaps: ["readme", "guide"],
        hint: "mission accept readme",
      }),
    );
  });

  it("15: blocks on the breaker, before holds", () => {
    expect(
      story({ ...TWO, gapsPerGoal: 1, maxRetired: 2 })
        .run()
        .next(),
    ).toEqual(
      blocked("goals-failed", "2 goals in a row ended unmet.", {
        grant: "GOALS",
        goal: "#G2",
        gaps: ["lint", "docs"],
        hint: "mission lift G2 --by NAME",
      }),
    );
  });

  it("16: blocks when every gap is held, before the budget", () => {
    const night = oneRound({ mission: { budget: { sprints: 3 } } }).run();
    expect(night.count("sprint.closed")).toBe(3);
    expect(night.next()).toEqual(
      blocked("gaps-held", "Every gap left is held after a goal failed on it: lint.", {
        grant: "GOALS",
        goal: "#G1",
        gaps: ["lint"],
        hint: "mission lift G1 --by NAME",
      }),
    );
  });

  it("17: blocks on the budget, before asking for a pick", () => {
    expect(story({ mission: { mode: "spoon-fed", budget: { deadline: START } } }).next().cause).toBe("budget");
  });

  it("18: lists the gaps that a person can pick from", () => {
    const night = story({ failing: ["lint", "docs", "types"], mission: { mode: "spoon-fed" } }).derive({
      pick: ["lint"],
      by: "Ada",
    });
    expect(night.run().next()).toEqual(
      blocked("pick-goal", "The mission is spoon-fed, so a person picks the next goal's gaps from: docs, types.", {
        gaps: ["docs", "types"],
        hint: "mission goal derive --pick docs --by NAME",
      }),
    );
  });

  it("19: derives a goal otherwise", () => {
    expect(story(TWO).next()).toEqual({
      action: "DERIVE_GOAL",
      role: "mission-planner",
      reason: "No goal is in flight, and there are gaps to work on: lint, docs.",
      eval: "#E1",
      argv: ["goal", "derive", "--eval", "#E1"],
      command: { type: "deriveGoal", eval: "#E1" },
    });
  });
});
