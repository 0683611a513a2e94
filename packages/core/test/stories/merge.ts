import { describe, expect, it } from "vitest";
import { minutesIn, ONE_ROUND, story } from "../story.ts";

const TWO = { ...ONE_ROUND, failing: ["lint", "docs"], gapsPerGoal: 1, attemptsPerGap: 1 };

/** Pads a branch, so that what it does next folds after everything on the other. */
function later(night) {
  const branch = night.branch();
  for (let events = 0; events < 30; events++) branch.do("emit", { event: "x.pad" });
  return branch;
}

describe("merging branches", () => {
  it("makes a report stale through work that it never saw, even work that folds before it", () => {
    const night = story().derive();
    const measured = later(night).look();
    expect(measured.next().action).toBe("SPRINT");
    expect(measured.merge(night.attempt()).next().action).toBe("ASSESS");
  });

  it("makes both of two reports stale", () => {
    const night = story();
    expect(night.branch().look().merge(night.look()).next().action).toBe("ASSESS");
  });

  it("leaves a report fresh when the other branch did no work", () => {
    const night = story();
    expect(later(night).merge(night.look()).next().action).toBe("DERIVE_GOAL");
  });

  it("keeps only the latest goal in flight, and holds nothing for the other", () => {
    const night = story(TWO);
    const merged = later(night)
      .derive({ pick: ["docs"], by: "Ada" })
      .merge(night.derive());
    expect(merged.gaps).toEqual(["docs"]);
    expect(merged.codes("startSprint", { goal: "#G2" })).toEqual(["goal-superseded"]);
    expect(merged.state).toMatchObject({ retirements: [], retiredInARow: [] });
  });

  it("gives the goal in flight no credit for a superseded goal's work on the same gap", () => {
    const night = story(TWO);
    const first = later(night.branch().derive());
    const merged = first
      .do("createIntents")
      .sprint({ fixes: ["lint"] })
      .close()
      .merge(night.derive());
    expect(merged.shown.goal).toMatchObject({ id: "#G2", state: "active", gaps: [{ tries: 0, intents: [] }] });
    expect(merged.shown.attempts).toMatchObject([{ gap: null }]);
  });

  it("counts no try for a sprint whose goal was superseded while it ran", () => {
    const night = story(TWO);
    const merged = later(night).derive().merge(night.derive().do("startSprint")).do("closeSprint");
    expect(merged.state).toMatchObject({ goal: { gaps: [{ tries: 0 }] }, spent: { sprints: 1 } });
  });

  it("holds a retired goal's gaps though the other branch derived a later goal", () => {
    const night = story(TWO);
    const retiring = later(night.branch().derive()).retire();
    const merged = retiring.merge(night.derive({ pick: ["docs"], by: "Ada" }));
    expect(merged.shown).toMatchObject({ goal: { state: "active" }, retirements: [{ goal: "#G1", open: ["lint"] }] });
    expect(merged.state.retiredInARow).toHaveLength(1);
  });

  it("counts a goal that both branches retired once, and holds what either failed on", () => {
    const night = story({ ...TWO, failing: ["lint", "docs", "types"] }).derive({ top: 2 });
    const one = later(night)
      .sprint({ fixes: ["lint"] })
      .retire();
    const merged = one.merge(
      night
        .sprint({ fixes: ["docs"] })
        .retire()
        .derive(),
    );
    expect(merged.shown).toMatchObject({
      retiredInARow: ["#G1"],
      retirements: [{ goal: "#G1", open: ["lint", "docs"] }],
    });
  });

  it("holds again, but doesn't count again, a retirement that a lift never saw", () => {
    const night = story(TWO).derive();
    const merged = later(night).retire().merge(night.retire().lift());
    expect(merged.shown).toMatchObject({ retiredInARow: [], retirements: [{ goal: "#G1", open: ["lint"] }] });
  });

  it("lets a retirement stand when the other branch met the goal, whichever folds first", () => {
    const night = story(TWO).derive();
    const meet = (branch) => branch.sprint({ fixes: ["lint"] }).close();
    expect(meet(later(night)).merge(night.branch().retire()).state.goal.state).toBe("retired");
    expect(later(night).retire().merge(meet(night)).state.goal.state).toBe("retired");
  });

  it("lets no approval free a hold that it never saw", () => {
    const night = story(TWO);
    expect(later(night).approve().merge(night.derive().retire()).derive().gaps).toEqual(["docs"]);
  });

  it("lets no resume undo a stop that it never saw", () => {
    const night = story();
    const resumed = later(night).do("stop").do("resume", { by: "Ada" });
    expect(resumed.merge(night.do("stop", { reason: "Wait" })).next().reason).toBe("The mission was stopped: Wait");
  });

  it("takes no goal, hold or pass from work on an older baseline", () => {
    const night = story({ ...TWO, gapsPerGoal: 2 });
    const old = later(night).derive();
    night.newBaseline();
    expect(old.merge(night).state.goal.state).toBe("superseded");
    expect(old.merge(night).look().derive().codes("startSprint", { goal: "#G1" })).toEqual(["goal-superseded"]);
    const merged = old
      .sprint({ fixes: ["docs"] })
      .retire()
      .merge(night);
    expect(merged.state).toMatchObject({ retirements: [], retiredInARow: [] });
    expect(merged.having("hasPassed")).toEqual([]);
  });

  it("asks for approval when the newest is of the other branch's baseline", () => {
    const night = story();
    expect(later(night).approve().merge(night.newBaseline()).refusal("assess")).toBe(
      "unapproved: The newest approval is of another baseline. → mission approve",
    );
  });

  it("counts a sprint that both branches closed once, and what both spent", () => {
    const night = story().derive().do("startSprint");
    const closing = { usage: { usd: 1, tokens: 10 } };
    const merged = night.branch().do("closeSprint", closing).merge(night.do("closeSprint", closing));
    expect(merged.state).toMatchObject({ spent: { sprints: 1, usd: 2, tokens: 20 }, goal: { gaps: [{ tries: 1 }] } });
  });

  it("closes each of two open sprints in its own time", () => {
    const night = story().derive();
    const merged = later(night).at(minutesIn(10)).do("startSprint").merge(night.do("startSprint"));
    expect(merged.next({ now: minutesIn(35) })).toMatchObject({ action: "CLOSE_SPRINT", sprint: "#S2" });
    expect(merged.branch().do("closeSprint").data.sprint).toBe("#S1");
    expect(merged.do("closeSprint", { sprint: "#S2" }).next()).toMatchObject({ action: "WAIT", sprint: "#S1" });
  });

  it("counts a try for the gap of the sprint that closed, when two are open", () => {
    const night = story({ failing: ["lint", "docs"] })
      .derive()
      .do("createIntents");
    const merged = later(night).do("startSprint", { intent: "#I2" }).merge(night.do("startSprint"));
    expect(merged.do("closeSprint").state.goal.gaps.map(({ tries }) => tries)).toEqual([0, 1]);
  });

  it("starts no sprint on a new goal's gap that the other branch found fixed", () => {
    const night = story();
    const merged = later(night)
      .derive()
      .merge(night.look({ fixes: ["lint"] }));
    expect(merged.codes("startSprint")).toEqual(["gap-passing"]);
  });

  it("blames a sprint for nothing when the report before it is of other criteria", () => {
    const night = story();
    const old = later(night).look();
    const criteria = [{ id: "lint" }, { id: "tests" }];
    night
      .approve({ mission: { mission: "Tidy up", criteria } })
      .look({ fixes: ["tests"] })
      .derive()
      .attempt();
    expect(night.merge(old).look({ breaks: ["tests"] }).state.attempts).toMatchObject([{ broke: [] }]);
  });

  it("remembers a goal on an older baseline as superseded", () => {
    const night = story();
    expect(later(night).derive().merge(night.newBaseline()).past.latestGoal.state).toBe("superseded");
  });

  it("lets no acceptance clear a rejection or bless a sprint that it never saw", () => {
    const night = story({ failing: [], reviews: ["readme"] }).run();
    const accepted = later(night).do("accept", { by: "Ada", criterion: "readme" });
    night.do("reject", { by: "Bo", criterion: "readme" });
    expect(accepted.merge(night).of("readme").review.state).toBe("rejected");
    expect(accepted.merge(night.run()).run().next().cause).toBe("needs-review");
  });

  it("keeps, through a new baseline, the note of a sprint whose goal was already gone", () => {
    const night = story().forge("plan.created", { intent: "lost", expires: "2027-01-05T00:00:00.000Z" });
    expect(night.do("closeSprint", { note: "I tried" }).newBaseline().state.attempts).toMatchObject([
      { gap: null, note: "I tried" },
    ]);
  });
});
