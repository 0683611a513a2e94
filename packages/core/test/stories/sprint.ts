import { workEnds } from "@mission-ledger/core/sprint";
import { nextWork } from "@mission-ledger/core/work";
import { describe, expect, it } from "vitest";
import { minutesIn, START, story } from "../story.ts";

const TWO = { failing: ["lint", "docs"] };

function orderOfWork(night, agent = () => ({})) {
  const order = [];
  night.follow(({ action, gap }) => {
    if (gap) order.push(action === "SKIP" ? `skip ${gap}` : gap);
    return action.endsWith("_GOAL");
  }, agent);
  return order;
}

describe("the next piece of work", () => {
  it("gives every gap one try before any has a second, and three in all", () => {
    expect(orderOfWork(story({ ...TWO, attemptsPerGap: 3 }).derive())).toEqual([
      "lint",
      "docs",
      "lint",
      "lint",
      "docs",
      "docs",
    ]);
  });

  it("is a sprint on the first gap, with the intent that waits for it", () => {
    const night = story(TWO).derive().do("createIntents");
    expect(night.names.show(nextWork(night.state, night.state.goal))).toEqual({
      kind: "sprint",
      gap: "lint",
      intent: "#I1",
    });
  });

  it("skips last a gap that another sprint fixed", () => {
    const night = story({ ...TWO, attemptsPerGap: 2 }).derive();
    expect(orderOfWork(night, () => ({ fixes: ["docs"] }))).toEqual(["lint", "lint", "skip docs"]);
  });

  it("puts a waiting intent ahead of a second try", () => {
    const night = story({ ...TWO, attemptsPerGap: 2 })
      .derive()
      .sprint()
      .sprint()
      .do("newIntent", { gap: "docs" });
    expect(orderOfWork(night)).toEqual(["docs", "lint"]);
  });

  it("counts a failure as a try, but not an abort in the last round, whose intent waits", () => {
    const night = story({ rounds: 1, attemptsPerGap: 1 }).derive().abort().do("startSprint");
    expect(night.wrote).toStrictEqual([["plan.created", "supervisor", { intent: "#I1", expires: minutesIn(30) }]]);
    expect(night.do("closeSprint", { outcome: "failed" }).refusal("startSprint")).toBe(
      "no-work: Goal G1 has had all its sprints. → mission tick",
    );
  });
});

describe("starting a sprint", () => {
  it("creates the intent that it needs", () => {
    const night = story({ sprintTimeout: "5m" })
      .derive()
      .sprint()
      .do("startSprint", { plan: "Run the fixer", owner: "w1" });
    expect(night.wrote).toEqual([
      [
        "intent.created",
        "supervisor",
        { goal: "#G1", gap: "lint", target: "Make lint pass", reason: "Try 2 in this goal." },
      ],
      ["plan.created", "supervisor", { intent: "#I2", expires: minutesIn(5), plan: "Run the fixer", owner: "w1" }],
    ]);
  });

  it("keeps one open at a time", () => {
    expect(story(TWO).derive().do("startSprint").refusal("startSprint")).toBe(
      `sprint-open: Sprint S1 is open until ${minutesIn(30)}. → mission sprint close`,
    );
  });

  it("refuses a gap that is not next, or not the goal's", () => {
    const night = story(TWO).derive();
    expect(night.refusal("startSprint", { gap: "docs" })).toBe("not-next: lint is next, not docs. → mission tick");
    expect(night.refusal("startSprint", { gap: "tests" })).toBe(
      "unknown-gap: tests is not among goal G1's gaps: lint, docs.",
    );
  });

  it("works on a named intent out of turn, and uses up only that one", () => {
    const night = story(TWO)
      .derive()
      .do("createIntents")
      .do("newIntent", { gap: "docs" })
      .do("startSprint", { intent: "#I3" });
    expect(night.shown.sprints).toMatchObject([{ goal: "#G1", gap: "docs", intent: "#I3" }]);
    expect(night.do("closeSprint").shown.goal.gaps).toMatchObject([
      { tries: 0, intents: [{ id: "#I1" }] },
      { tries: 1, intents: [{ id: "#I2", target: "Make docs pass", reason: "Try 1 in this goal." }] },
    ]);
    expect(night.refusal("startSprint", { intent: "#I3" })).toBe(
      "unknown-intent: Intent I3 is not waiting in goal G1. → mission goal next",
    );
    expect(night.refusal("startSprint", { intent: "ABCDEF" })).toBe("unknown-intent: There is no intent ABCDEF.");
    expect(night.codes("startSprint", { intent: "#I3" }, { past: undefined })).toEqual(["unknown-intent"]);
  });

  it("ends the work before the sprint expires, and by the deadline", () => {
    const { state } = story();
    expect(workEnds(state, { ts: START, expires: minutesIn(30) })).toBe("2027-01-04T00:29:50.000Z");
    expect(workEnds(state, { ts: START, expires: minutesIn(1) })).toBe("2027-01-04T00:00:54.000Z");
    const hurried = story({ mission: { budget: { deadline: minutesIn(7) } } });
    expect(workEnds(hurried.state, { ts: START, expires: minutesIn(30) })).toBe(minutesIn(7));
  });
});

describe("skipping", () => {
  const docsPass = () =>
    story({ ...TWO, attemptsPerGap: 1 })
      .derive()
      .sprint({ fixes: ["docs"] });

  it("opens and closes a sprint at once, at no cost, and leaves the report fresh", () => {
    const night = docsPass().do("skipSprint");
    expect(night.wrote).toEqual([
      [
        "intent.created",
        "supervisor",
        { goal: "#G1", gap: "docs", target: "Make docs pass", reason: "It passes already." },
      ],
      ["plan.created", "supervisor", { intent: "#I2", expires: START }],
      ["sprint.closed", "supervisor", { sprint: "#S2", outcome: "skipped" }],
    ]);
    expect([night.state.spent.sprints, night.next().action]).toEqual([1, "RETIRE_GOAL"]);
  });

  it("is for passing gaps, as sprints are for failing ones", () => {
    expect(story().derive().refusal("skipSprint")).toBe(
      "gap-failing: lint fails, and only a passing gap is skipped. → mission sprint start",
    );
    expect(docsPass().refusal("startSprint")).toBe(
      "gap-passing: docs is next, and it passes already. → mission sprint skip",
    );
  });

  it("is not an outcome that a sprint can claim", () => {
    expect(story().derive().do("startSprint").refusal("closeSprint", { outcome: "skipped" })).toBe(
      "invalid-command: outcome must be done or failed or aborted",
    );
  });
});

describe("intents", () => {
  it("creates the missing ones, once", () => {
    const night = story({ values: { errors: 4 } })
      .derive()
      .sprint()
      .do("createIntents");
    expect(night.wrote).toEqual([
      [
        "intent.created",
        "supervisor",
        { goal: "#G1", gap: "errors", target: "Bring errors to == 0", reason: "Try 1 in this goal." },
      ],
    ]);
    expect(night.do("createIntents").wrote).toEqual([]);
  });

  it("queues at most three more attempts for a gap", () => {
    const night = story(TWO).derive().exhaust().do("newIntent", { gap: "docs" });
    expect(night.data).toEqual({
      goal: "#G1",
      gap: "docs",
      target: "Make docs pass",
      reason: "One more attempt was asked for.",
      extra: true,
    });
    night.do("newIntent", { gap: "docs", target: "Fix the links", reason: "They moved" });
    expect(night.data).toMatchObject({ target: "Fix the links", reason: "They moved" });
    expect(orderOfWork(night.do("newIntent", { gap: "docs" }))).toEqual(["docs", "docs", "docs"]);
    expect(night.refusal("newIntent", { gap: "docs" })).toBe(
      "intent-limit: docs has had its 3 extra intents in goal G1. → mission tick",
    );
    expect(night.codes("newIntent", { gap: "lint" })).toEqual([]);
    expect(night.codes("newIntent", { gap: "tests" })).toEqual(["unknown-gap"]);
  });
});

describe("closing a sprint", () => {
  const open = (fields) => story().derive().do("startSprint", fields);

  it("records what it is told, with the note cut to 2,000 characters", () => {
    const told = {
      outcome: "aborted",
      usage: { usd: 0.5, tokens: undefined },
      commits: ["c1"],
      retryAt: "2027-01-04 02:00 +01:00",
    };
    expect(open().do("closeSprint", { ...told, note: "n".repeat(3000) }).data).toStrictEqual({
      ...told,
      sprint: "#S1",
      note: "n".repeat(2000),
      usage: { usd: 0.5 },
      retryAt: minutesIn(60),
    });
    expect(open().do("closeSprint").data).toStrictEqual({ sprint: "#S1", outcome: "done" });
  });

  it("takes a retry time only with an abort", () => {
    expect(open().refusal("closeSprint", { retryAt: START })).toBe(
      "invalid-command: A retry time goes with the outcome `aborted`.",
    );
  });

  it("needs a sprint to close", () => {
    expect(story().refusal("closeSprint")).toBe("no-sprint: No sprint is open. → mission tick");
    expect(open().refusal("closeSprint", { sprint: "ABCDEF" })).toBe("unknown-sprint: There is no sprint ABCDEF.");
    expect(open().codes("closeSprint", { sprint: "ABCDEF" }, { past: undefined })).toEqual(["unknown-sprint"]);
  });

  it("lets a close be retried however late, but not changed", () => {
    const night = story({ attemptsPerGap: 30, patience: 30 }).derive().attempt({ outcome: "failed" }).attempt();
    expect(night.do("closeSprint", { sprint: "#S2" }, { past: undefined }).wrote).toEqual([]);
    for (let sprints = 0; sprints < 25; sprints++) night.attempt();
    expect(night.do("closeSprint", { sprint: "#S1", outcome: "failed" }).wrote).toEqual([]);
    expect(night.refusal("closeSprint", { sprint: "#S1" })).toBe(
      "sprint-closed: Sprint S1 has already closed as failed. → mission tick",
    );
  });

  it("keeps an agent's own measurement out of a sprint that may be rolled back", () => {
    const own = (night, agent = true) =>
      night.codes("assess", { results: [{ criterion: "lint", passed: true }] }, { agent });
    const during = (rollback, start) =>
      story({ failing: ["lint"], mission: { rollback } })
        .derive()
        .do("startSprint", start);
    expect(own(during(true, { owner: "runner" }))).toEqual(["sprint-owned"]);
    expect(own(during(true, { owner: "runner" }), false)).toEqual([]);
    expect(own(during(true, {}))).toEqual([]);
    expect(own(during(false, { owner: "runner" }))).toEqual([]);
  });

  it("leaves a runner's sprint for the runner to close", () => {
    expect(open({ owner: "runner" }).refusal("closeSprint", {}, { agent: true })).toBe(
      "sprint-owned: The runner closes this sprint when you exit. Write your outcome to $MISSION_RESULT.",
    );
    expect(open({ owner: "runner" }).codes("closeSprint")).toEqual([]);
    expect(open().codes("closeSprint", {}, { agent: true })).toEqual([]);
  });
});
