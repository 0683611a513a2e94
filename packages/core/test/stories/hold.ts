import { describe, expect, it } from "vitest";
import { draft, oneRound, story } from "../story.ts";

const oneByOne = (setting) =>
  oneRound({ failing: ["lint", "docs", "types", "tests"], gapsPerGoal: 1, attemptsPerGap: 1, ...setting });
const giveUp = (night, goals = 1) => (goals === 0 ? night : giveUp(night.derive().retire(), goals - 1));
const offered = (night) => night.branch().derive({ top: 9 }).gaps;
const pick = (gap) => ({ pick: [gap], by: "Ada" });
/** Its retirements hold nothing, since its only gap is a regression. */
const regressed = (setting) => oneByOne({ failing: [], passing: ["build"], ...setting }).look({ breaks: ["build"] });

describe("a hold", () => {
  it("keeps a retired goal's gap out of the next goal", () => {
    expect(giveUp(oneByOne()).derive().gaps).toEqual(["docs"]);
  });

  it("lets the easy gaps get done beside an impossible one", () => {
    const night = oneByOne({ gapsPerGoal: 3 }).run((gap) => ({ fixes: gap === "lint" ? [] : [gap] }));
    expect(night.world).toEqual({ lint: false, docs: true, types: true, tests: true });
    expect(night.refusal("deriveGoal")).toBe(
      "gaps-held: Every gap left is held after a goal failed on it: lint. → mission lift G1 --by NAME",
    );
  });

  it("outlasts later goals, met or retired", () => {
    const night = giveUp(oneByOne(), 2)
      .derive()
      .sprint({ fixes: ["types"] })
      .close();
    expect(offered(night)).toEqual(["tests"]);
  });

  it("stays on one of a goal's gaps when another comes to pass", () => {
    const night = oneByOne().derive({ top: 2 }).retire().derive().retire();
    expect(
      night
        .derive()
        .sprint({ fixes: ["lint", "types", "tests"] })
        .close()
        .next().gaps,
    ).toEqual(["docs"]);
  });

  it("does not apply to a regression", () => {
    const night = giveUp(oneByOne())
      .look({ fixes: ["lint"] })
      .look({ breaks: ["lint"] });
    expect(offered(night)).toEqual(["lint", "docs", "types", "tests"]);
  });

  it("refuses a pick, and suggests the lift only if nothing else can be picked", () => {
    const night = giveUp(oneByOne({ failing: ["lint", "docs"] }));
    expect(night.refusal("deriveGoal", pick("lint"))).toBe(
      "gap-held: lint is held, since a retired goal failed on it. Pick from: docs. → mission goal derive --pick docs --by NAME",
    );
    expect(giveUp(night).refusal("deriveGoal", pick("lint"))).toBe(
      "gap-held: lint is held, since a retired goal failed on it. → mission lift G1 --by NAME",
    );
  });

  it("ends with an approval, even of the same content", () => {
    const night = giveUp(oneByOne(), 2).approve();
    expect(night.data.frees).toEqual(["#G1", "#G2"]);
    expect(offered(night)).toEqual(["lint", "docs", "types", "tests"]);
  });

  it("ends with a new baseline", () => {
    const night = giveUp(oneByOne(), 3).newBaseline();
    const cutShort = night.branch(night.events.slice(0, -1));
    expect([cutShort.state.retirements, cutShort.state.retiredInARow]).toEqual([[], []]);
    expect(night.look().derive().gaps).toEqual(["lint"]);
  });
});

describe("the last round", () => {
  it("comes after as many as `rounds`, and a lift or an approval gives them all again", () => {
    const night = oneRound({ rounds: 3, maxRetired: undefined, attemptsPerGap: 1 }).run();
    expect([night.worked.length, night.next()]).toMatchObject([3, { cause: "gaps-held", grant: "GOALS" }]);
    expect([night.lift().run().worked.length, night.approve().run().worked.length]).toEqual([6, 9]);
  });

  it("is no nearer for a round that two branches began", () => {
    const night = giveUp(oneRound({ rounds: 3 }));
    expect(night.branch().derive().merge(night.derive()).state.round).toBe(2);
  });

  it("gives up no gap for aborts, which end the night as what they are", () => {
    const night = oneRound({ attemptsPerGap: 1 }).turns(3, { outcome: "aborted" });
    expect([night.count("goal.retired"), night.next().cause]).toEqual([0, "agent-failing"]);
  });

  it("blocks when the gaps that aren't held wait for a person, and a hint frees a held one", () => {
    const night = oneByOne({ failing: ["lint", "docs"] })
      .skip("docs")
      .run();
    expect(night.next().reason).toBe("Every gap left is held after a goal failed on it: lint.");
    expect(night.hint("lint").derive().gaps).toEqual(["lint"]);
  });

  it("keeps a hold through the lift of another branch's goal on the same gap", () => {
    const night = oneByOne({ failing: ["lint"] });
    const [ours, theirs] = [giveUp(night.branch()), giveUp(night.hint()).lift()];
    expect(ours.merge(theirs).run().next()).toMatchObject({ cause: "gaps-held", goal: "#G1" });
  });
});

describe("a lift", () => {
  it("frees the goal that it names and earlier ones, but no later one", () => {
    const night = giveUp(oneByOne(), 3).lift("#G2");
    expect(night.wrote).toEqual([["block.lifted", "Ada", { grant: "GOALS", goal: "#G2", frees: ["#G1", "#G2"] }]]);
    expect(offered(night)).toEqual(["lint", "docs", "tests"]);
  });

  it("means the last goal retired, if it names none", () => {
    expect(giveUp(oneByOne(), 3).lift().data).toEqual({ grant: "GOALS", goal: "#G3", frees: ["#G1", "#G2", "#G3"] });
  });

  it("frees an earlier hold though the last goal retired holds nothing", () => {
    const night = giveUp(oneByOne(), 2).look({ fixes: ["docs"] });
    expect(night.lift().data.frees).toEqual(["#G1", "#G2"]);
  });

  it("frees holds while another goal is in flight", () => {
    expect(giveUp(oneByOne()).derive().lift().data).toEqual({ grant: "GOALS", goal: "#G1", frees: ["#G1"] });
  });

  it("works for a caller that keeps no past", () => {
    const night = giveUp(oneByOne()).derive();
    expect(night.do("lift", { by: "Ada", goal: "#G1" }, { past: undefined }).data.frees).toEqual(["#G1"]);
  });

  it("frees what came before a goal that the state has forgotten", () => {
    const night = giveUp(oneByOne({ maxRetired: 9 }), 3)
      .derive()
      .sprint({ fixes: ["docs", "tests"] })
      .close();
    expect(night.shown.retirements.map(({ goal }) => goal)).toEqual(["#G1", "#G3"]);
    expect(night.lift("#G2").data).toEqual({ grant: "GOALS", goal: "#G2", frees: ["#G1"] });
  });

  it("is refused when there is nothing to lift", () => {
    const nothing = "nothing-to-lift: Nothing is held, and no block takes a lift. → mission tick";
    expect(oneRound().refusal("lift", { by: "Ada" })).toBe(nothing);
    expect(giveUp(regressed()).refusal("lift", { by: "Ada" })).toBe(nothing);
    expect(giveUp(oneByOne(), 2).lift("#G1").refusal("lift", { by: "Ada", goal: "#G1" })).toBe(
      "nothing-to-lift: Goal G1 holds nothing. → mission tick",
    );
    expect(oneRound().refusal("lift", { by: "Ada", goal: "ABCDEF" })).toBe("unknown-goal: There is no goal ABCDEF.");
  });

  it("frees nothing in the name of a goal that was never retired", () => {
    const night = giveUp(oneByOne()).derive();
    expect(night.codes("lift", { by: "Ada", goal: "#G2" })).toEqual(["nothing-to-lift"]);
    night.sprint({ fixes: ["docs"] }).close();
    expect(night.codes("lift", { by: "Ada", goal: "#G2" })).toEqual(["nothing-to-lift"]);
  });

  it("has nothing to lift if the only report is void", () => {
    expect(
      draft()
        .approve()
        .assess({ changedPins: ["a.test.js"] })
        .codes("lift", { by: "Ada" }),
    ).toEqual(["nothing-to-lift"]);
  });

  it("may name the last retired goal, though its gap has passed since", () => {
    const night = story({ failing: ["lint", "docs"], gapsPerGoal: 1 })
      .derive()
      .retire();
    night
      .derive()
      .sprint({ fixes: ["lint", "docs"] })
      .close();
    expect(night.codes("lift", { by: "Ada", goal: "#G1" })).toEqual([]);
  });
});

describe("the breaker", () => {
  it("trips at the third retirement in a row", () => {
    const night = giveUp(oneByOne(), 2);
    expect(night.codes("deriveGoal")).toEqual([]);
    expect(giveUp(night).refusal("deriveGoal")).toBe(
      "goals-failed: 3 goals in a row ended unmet. → mission lift G3 --by NAME",
    );
    expect(night.codes("deriveGoal", pick("tests"))).toEqual(["goals-failed"]);
  });

  it("stops an agent that fixes each of two things by breaking the other", () => {
    const night = oneRound({ failing: ["a"], passing: ["b"] }).run((gap) => ({
      fixes: [gap],
      breaks: [gap === "a" ? "b" : "a"],
    }));
    expect([night.next().cause, night.count("goal.met"), night.count("goal.retired")]).toEqual(["goals-failed", 0, 3]);
  });

  it("starts again after a met goal", () => {
    const night = giveUp(oneByOne({ maxRetired: 2 }))
      .derive()
      .sprint({ fixes: ["docs"] })
      .close();
    expect(giveUp(night).codes("deriveGoal")).toEqual([]);
  });

  it("starts again after an approval or a lift", () => {
    const night = giveUp(regressed({ maxRetired: 1 }));
    expect(night.refusal("deriveGoal")).toContain("1 goal in a row");
    expect(night.branch().approve().codes("deriveGoal")).toEqual([]);
    expect(night.branch().lift().codes("deriveGoal")).toEqual([]);
  });

  it("keeps the state small while goals fail on a regression", () => {
    const night = regressed();
    for (let lifts = 0; lifts < 5; lifts++) giveUp(night, 3).lift();
    expect(giveUp(night, 3).shown.retirements).toEqual([{ goal: "#G18", open: ["build"] }]);
  });
});
