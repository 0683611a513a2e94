import { describe, expect, it } from "vitest";
import { draft, minutesIn, story } from "../../../core/test/story.ts";
import { blocked } from "./blocked.ts";

const TWO = { failing: ["lint", "docs"], attemptsPerGap: 1 };
const working = () => story().derive().do("startSprint");

describe("the tick table, up to the eval", () => {
  it("1: decides nothing on a ledger that is damaged or from a newer release", () => {
    for (const code of ["ledger-damaged", "upgrade"]) {
      const observed = { damage: { code, message: "Line 3." }, mission: { error: "Broken too." } };
      expect(story().next(observed)).toStrictEqual(blocked(code, "Line 3."));
    }
  });

  it("2: needs a mission, and a valid file", () => {
    const none = blocked("no-mission", "There is no mission here.", { hint: "mission init" });
    expect([draft().next(), draft().next({ mission: { missing: true } })]).toEqual([none, none]);
    expect(draft().next({ mission: { error: "Line 2." } })).toEqual(blocked("mission-invalid", "Line 2."));
  });

  it("2: misses a mission file only if one was approved", () => {
    const observed = { mission: { missing: true } };
    const done = (fields) =>
      draft({ failing: [], passing: ["tests"] })
        .approve(fields)
        .run();
    expect(done({ file: "mission.yaml" }).next(observed)).toEqual(
      blocked("no-mission", "mission.yaml was approved, and is gone. Put it back."),
    );
    expect(done().next(observed).action).toBe("DONE");
  });

  it("3: needs an approval, and goes on under it while an edit waits", () => {
    const edited = { mission: { digest: "edited" }, now: minutesIn(30) };
    expect(draft().next(edited)).toEqual(
      blocked("unapproved", "Nobody has approved the mission yet.", { hint: "mission approve" }),
    );
    expect(working().next(edited).action).toBe("CLOSE_SPRINT");
  });

  it("4: closes an expired sprint as aborted, even when stopped", () => {
    expect(
      working()
        .do("stop")
        .next({ now: minutesIn(30) }),
    ).toEqual({
      action: "CLOSE_SPRINT",
      role: "supervisor",
      reason: `Sprint S1 expired at ${minutesIn(30)}.`,
      sprint: "#S1",
      argv: ["sprint", "close", "#S1", "--outcome", "aborted"],
      command: { type: "closeSprint", sprint: "#S1", outcome: "aborted" },
    });
  });

  it("5: stops when a person says so, once the open sprint has closed", () => {
    expect(working().do("stop").next().action).toBe("WAIT");
    expect(working().do("stop").do("closeSprint").next()).toEqual(
      blocked("stopped", "The mission was stopped.", { hint: "mission resume" }),
    );
  });

  it("6: waits for an open sprint", () => {
    const until = minutesIn(30);
    expect(working().next({ now: minutesIn(29) })).toEqual({
      action: "WAIT",
      role: "supervisor",
      reason: `Sprint S1 is open until ${until}.`,
      until,
      sprint: "#S1",
    });
  });

  it("7: measures when no report is fresh", () => {
    expect(draft().approve().next().reason).toBe("Nothing has been measured yet.");
    expect(working().do("closeSprint").next()).toEqual({
      action: "ASSESS",
      role: "state-assessor",
      reason: "Work was recorded since the newest measurement began.",
      argv: ["assess"],
      command: { type: "assess", baseline: "#B1", seen: 2 },
    });
    expect(story().newBaseline().next().action).toBe("ASSESS");
  });

  it("8: blocks on a void report", () => {
    expect(
      story()
        .assess({ changedPins: ["a.test.js"] })
        .next(),
    ).toMatchObject({ cause: "pins-changed", files: ["a.test.js"], hint: "mission baseline new" });
  });

  it("9: evaluates a new report for the mission, or for the goal in flight", () => {
    expect(draft().approve().assess().next()).toEqual({
      action: "EVALUATE",
      role: "evaluator",
      reason: "The newest report has not been evaluated for the whole mission.",
      argv: ["evaluate"],
      command: { type: "evaluate", state: "#R1", goal: null },
    });
    expect(story().derive().assess().next()).toMatchObject({
      reason: "The newest report has not been evaluated for goal G1.",
      command: { state: "#R2", goal: "#G1" },
    });
  });

  it("9: doesn't take a met goal for a met mission", () => {
    const night = story(TWO)
      .derive({ top: 1 })
      .sprint({ fixes: ["lint"] })
      .do("closeGoal");
    expect(night.next()).toMatchObject({ action: "EVALUATE", command: { goal: null } });
  });

  it("9: doesn't judge the goal in flight by another goal's eval", () => {
    const night = story();
    const other = night.branch().derive();
    const merged = night.derive().merge(other.do("evaluate"));
    expect(merged.next()).toMatchObject({ action: "EVALUATE", command: { goal: "#G2" } });
  });

  it("measures the work of a sprint that lost its runner, though it has expired, unless it only waits to land", () => {
    const night = working();
    const observed = { unmeasured: [night.state.sprints[0].id], now: minutesIn(30) };
    expect([night.next(observed).action, night.next({ ...observed, unmeasured: [] }).action]).toEqual([
      "ASSESS",
      "CLOSE_SPRINT",
    ]);
    expect(night.do("waitToLand", { sprint: "#S1", reason: "A file is edited" }).next(observed).cause).toBe(
      "checkout-busy",
    );
  });
});
