import { questionIn } from "@mission-ledger/core/question";
import { hintsFor } from "@mission-ledger/core/steering";
import { describe, expect, it } from "vitest";
import { story } from "../story.ts";

const BY = { by: "Ada" };
const ASKS = { question: "Tabs or\nspaces?" };
const two = (setting) => story({ failing: ["a", "b"], ...setting });
const edited = (night, id) => ({
  mission: {
    ...night.mission,
    criteria: night.mission.criteria.map((one) => (one.id === id ? { ...one, title: "New" } : one)),
  },
});

describe("a question", () => {
  it("holds its gap at once, through every round, and blocks when nothing else is left", () => {
    const night = two()
      .turn({ ...ASKS, unfinished: true })
      .turns(5)
      .turn({}, { fixes: ["b"] })
      .run();
    expect(night.worked.join("")).toBe("abbbbbb");
    expect(night.next()).toEqual({
      action: "BLOCKED",
      role: "human",
      cause: "question",
      grant: "GOALS",
      gaps: ["a"],
      reason: "Work waits for an answer on a. The agent asked of a: Tabs or spaces?",
      hint: "mission hint ANSWER --gap a",
    });
    expect(night.codes("deriveGoal")).toEqual(["question"]);
    expect(night.refusal("deriveGoal", { ...BY, pick: ["a"] })).toBe(
      "gap-held: a waits for the answer to a question. A hint for it frees it. → mission hint TEXT --gap a",
    );
  });

  it("is read from a line of a message, however Markdown dresses it, and not from a quote", () => {
    const lines = [
      "QUESTION: Is * `ok`",
      "- **QUESTION:** Is * `ok`",
      "* __QUESTION__: Is * `ok`",
      "## **QUESTION: Is * `ok`**",
      "QUESTION:\nIs * `ok`",
    ];
    for (const line of lines) expect(questionIn(`Stuck.\r\n${line}\r\nThanks.`)).toBe("Is * `ok`");
    expect(["> QUESTION: Why?", "No QUESTION: done", "Go on?"].map(questionIn)).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  it("is none if it is blank, however long, and is cut to length", () => {
    const asked = (question) => two().derive().attempt({ question }).data.question;
    const blank = " ".repeat(3000);
    expect([asked(blank), asked(`${blank}Why?${blank}Because`)]).toEqual([undefined, "Why?"]);
  });

  it("is answered by a hint for its gap, and by no other", () => {
    const night = two().turns(2, ASKS).run().hint().hint("b", "Tabs");
    expect(night.state.hints[1].answers).toBe(ASKS.question);
    expect(night.derive().gaps).toEqual(["b"]);
  });

  it("is freed by a lift at any time, and by one that names its goal", () => {
    expect(two().turn(ASKS).lift().data).toEqual({ grant: "GOALS", goal: null, frees: [], gaps: ["a"] });
    expect(two().turn(ASKS).lift("#G1").having("question")).toEqual([]);
    const night = story({ failing: ["a", "b", "c"], gapsPerGoal: 1 })
      .turns(3, ASKS)
      .run();
    expect(night.branch().lift("#G2").data).toEqual({
      grant: "GOALS",
      goal: "#G2",
      frees: ["#G1", "#G2"],
      gaps: ["a", "b"],
    });
    expect(night.lift().data.gaps).toEqual(["a", "b", "c"]);
    const later = two({ gapsPerGoal: 1 }).turn(ASKS).turns(3);
    expect(later.lift("#G1").data).toEqual({ grant: "GOALS", goal: "#G1", frees: [], gaps: ["a"] });
  });

  it("needs no answer once its gap passes, is skipped or is gone", () => {
    expect(
      two()
        .turns(2, ASKS)
        .look({ fixes: ["a"] })
        .having("question"),
    ).toEqual(["b"]);
    expect(two().turn(ASKS).skip("a").having("question")).toEqual([]);
    expect(two().fill().skip("a").finish("a", ASKS).having("question")).toEqual([]);
    const night = two().fill();
    night.approve({ mission: { ...night.mission, criteria: [{ id: "b" }] } });
    expect(night.finish("a", ASKS).having("question")).toEqual([]);
  });
});

describe("a hint", () => {
  it("is for every brief or one gap's, and the newest 20 are kept until they are cleared", () => {
    const night = two().hint(undefined, "all").hint("a", "mine").hint("b", "other");
    expect(hintsFor(night.state, "a").map(({ text }) => text)).toEqual(["all", "mine"]);
    for (let count = 0; count < 18; count++) night.hint();
    expect([night.state.hints.length, night.state.hints[0].text]).toEqual([20, "mine"]);
    expect(night.do("clearHints", BY).state.hints).toEqual([]);
    expect([night.do("clearHints", BY).latest, hintsFor(two().state, "a")]).toEqual([[], []]);
  });

  it("needs no clearing if there never was one", () => {
    expect(two().do("clearHints", BY).latest).toEqual([]);
  });

  it("survives a clear on another branch that never saw it", () => {
    const night = two().hint(undefined, "old");
    const [ours, theirs] = [night.branch().hint(undefined, "new"), night.branch().do("clearHints", BY)];
    expect(ours.merge(theirs).state.hints).toMatchObject([{ text: "new" }]);
  });

  it("frees its gap's hold and skip, and no other's", () => {
    expect(
      story({ failing: ["a", "b", "c"], gapsPerGoal: 2 })
        .derive()
        .retire()
        .hint("b")
        .derive().gaps,
    ).toEqual(["b", "c"]);
    expect(two().skip("a").skip("b").hint("b").derive().gaps).toEqual(["b"]);
  });

  it("renews its gap's tries, and its unfinished sprints", () => {
    expect(two().turns(4).hint("b").exhaust().worked.join("")).toBe("ababbb");
    expect(two().turns(4, { unfinished: true }).hint("a").turns(6, { unfinished: true }).worked.join("")).toBe(
      "aaaaaaaaab",
    );
  });

  it("is refused for no criterion, past its length, and from an agent", () => {
    const night = two();
    expect(night.refusal("hint", { ...BY, text: "x", gap: "c" })).toBe(
      "unknown-gap: c is not among the mission's criteria: a, b.",
    );
    expect([2000, 2001].map((length) => night.codes("hint", { ...BY, text: "x".repeat(length) }))).toEqual([
      [],
      ["invalid-command"],
    ]);
    expect(night.codes("skipGap", { ...BY, gap: "c" })).toEqual(["unknown-gap"]);
    for (const [type, fields] of [["hint", { text: "x" }], ["clearHints"], ["skipGap", { gap: "a" }]]) {
      expect(night.codes(type, { ...BY, ...fields }, { agent: true })).toEqual(["human-only"]);
    }
  });

  it("from another branch may be for a criterion that is gone", () => {
    expect(story().forge("hint.given", { text: "Use tabs", gap: "gone" }).next().action).toBe("DERIVE_GOAL");
  });
});

describe("a skip", () => {
  it("starts no more sprints on its gap, and blocks in place of DONE", () => {
    const night = two().derive().do("createIntents").skip("a");
    expect(night.refusal("startSprint", { intent: "#I1" })).toBe(
      "gap-held: a was skipped. A hint for it frees it. → mission hint TEXT --gap a",
    );
    expect(night.skip("a").latest).toEqual([]);
    expect(night.run((gap) => ({ fixes: [gap] })).worked).toEqual(["b"]);
    expect(night.next()).toMatchObject({
      cause: "skipped",
      grant: "GOALS",
      gaps: ["a"],
      hint: "mission lift --by NAME",
    });
    expect(night.next().reason).toBe(
      "Work is left only on what was skipped: a. Take that out of the mission, or undo the skip.",
    );
    expect(
      night
        .look({ fixes: ["a"] })
        .run()
        .next().action,
    ).toBe("DONE");
  });

  it("lets a goal retire that has had no sprint at all", () => {
    const night = story().derive().skip("lint").run();
    expect([night.count("goal.retired"), night.next().cause]).toEqual([1, "skipped"]);
  });

  it("is undone by a lift only when nothing else is left", () => {
    expect(two().skip("a").run().lift().having("skipped")).toEqual(["a"]);
    expect(two().skip("a").skip("b").lift().data).toEqual({ grant: "GOALS", goal: null, frees: [], gaps: ["a", "b"] });
    expect(two().derive().skip("a").skip("b").codes("lift", BY)).toEqual(["nothing-to-lift"]);
    expect(two().skip("a").skip("b").newBaseline().codes("lift", BY)).toEqual(["nothing-to-lift"]);
    const night = two().skip("a").turn(ASKS).run();
    expect(night.next()).toMatchObject({ cause: "question", gaps: ["b"] });
    expect(night.lift().derive().gaps).toEqual(["b"]);
  });

  it("is undone by a lift that names the block's goal", () => {
    const night = story().turn().skip("lint").run();
    expect(night.lift(night.next().goal).next().action).toBe("DERIVE_GOAL");
  });

  it("means nothing for a criterion that another branch took out", () => {
    expect(two().forge("gap.skipped", { gap: "gone" }).having("skipped")).toEqual([]);
  });

  it("holds a regression too, which then fails no other goal", () => {
    const night = story({ passing: ["tests"] })
      .look({ breaks: ["tests"] })
      .skip("tests")
      .run((gap) => ({ fixes: [gap] }));
    expect([night.worked, night.count("goal.met"), night.next().cause]).toEqual([["lint"], 1, "skipped"]);
  });
});

describe("an edit of the mission", () => {
  const EDITS = [{ digest: "other" }, { error: "Line 3 is wrong." }, { missing: true }];

  it("waits while the work goes on, and stands in the way of DONE", () => {
    const night = story().approve({ file: "mission.yaml" });
    for (const mission of EDITS)
      expect([night.next({ mission }).action, ...night.codes("deriveGoal", {}, { mission })]).toEqual(["DERIVE_GOAL"]);
    night.run((gap) => ({ fixes: [gap] }));
    expect(EDITS.map((mission) => night.next({ mission })).map(({ cause, reason }) => `${cause}: ${reason}`)).toEqual([
      "unapproved: The mission has changed since it was approved.",
      "unapproved: The mission has changed since it was approved, and has a mistake. Line 3 is wrong.",
      "no-mission: mission.yaml was approved, and is gone. Put it back.",
    ]);
    expect(night.next({ mission: { digest: night.state.approval.digest } }).action).toBe("DONE");
  });

  it("stops at once if it is for a later release", () => {
    expect(story().next({ mission: { error: "Version 3", code: "upgrade" } }).cause).toBe("upgrade");
  });
});

describe("an approval", () => {
  it("counts spending on, unless it resets the budget, which the block names", () => {
    const night = story({ mission: { budget: { sprints: 1 } } })
      .run()
      .approve();
    expect(night.next()).toMatchObject({
      cause: "budget",
      reason: "The budget is spent: 1 of 1 sprint. Approve a larger one, or count from zero with --reset-budget.",
      hint: "mission approve --reset-budget",
    });
    expect(night.approve({ resetBudget: true }).next().action).toBe("SPRINT");
  });

  /** Something of every kind is known of each criterion. */
  function known() {
    const night = story({
      failing: ["asked", "skipped"],
      passing: ["green"],
      values: { errors: 9 },
      judged: ["clear"],
      gapsPerGoal: 9,
      attemptsPerGap: 1,
      mission: { agent: ["cheap", "strong"], protect: ["test"] },
    });
    night
      .newBaseline({ pins: { test: "old" } })
      .assess({ results: [...night.results, { criterion: "clear", passed: false }] });
    return night.hint("errors").hint().skip("skipped").turn(ASKS).turns(3);
  }
  const KEYS = ["measured", "skipped", "question", "escalations", "judgment", "awaitsJudge", "hints", "attempts"];
  const mentions = (night, id) =>
    KEYS.filter((key) => night.of(id)[key] ?? night.state[key]?.some(({ gap }) => gap === id));

  it("keeps all that is known of a criterion that didn't change, and nothing of one that did", () => {
    const ids = ["asked", "skipped", "green", "errors", "clear"];
    const before = known();
    expect(new Set(ids.flatMap((id) => mentions(before, id)))).toEqual(new Set(KEYS));
    for (const changed of ids) {
      const night = before.branch().approve(edited(before, changed));
      for (const id of ids) expect(mentions(night, id)).toEqual(id === changed ? [] : mentions(before, id));
      expect(night.state.hints.at(-1).gap).toBeUndefined();
    }
  });

  it("forgets what was measured when other tests are accepted, and keeps the person's word", () => {
    const before = known();
    const passedAfter = (fields) => before.branch().newBaseline(fields).having("hasPassed");
    const wider = { mission: { ...before.mission, protect: ["test", "more"] } };
    expect(passedAfter({ ...wider, pins: { test: "old", more: "new" } })).toEqual(["green"]);
    expect(passedAfter({ mission: { ...before.mission, protect: [] }, pins: {} })).toEqual(["green"]);
    expect(passedAfter({ ...wider, pins: { test: "new" } })).toEqual([]);
    expect(mentions(before.newBaseline(), "errors")).toEqual(["escalations", "hints", "attempts"]);
  });
});
