import { foldOrder, isKnownFormat, isOfType } from "@mission-ledger/core/event";
import { pastOf } from "@mission-ledger/core/past";
import { envelope } from "@mission-ledger/core/schema/envelope";
import { eventData } from "@mission-ledger/core/schema/events";
import { parseOrExplain } from "@mission-ledger/core/schema/explain";
import { describe, expect, it } from "vitest";
import { fold } from "../../src/reduce/fold.ts";
import { draft, START, story } from "../story.ts";

const BY = { by: "Ada" };

/** A night that writes every type of event. */
function eventful() {
  const mission = {
    protect: ["test/**"],
    agent: { use: "claude" },
    budget: { usd: 9, tokens: 99, deadline: "2030-01-01 00:00Z" },
  };
  const night = story({
    values: { errors: 9 },
    passing: ["tests"],
    reviews: ["readme"],
    rounds: 1,
    outage: "5s",
    mission,
  }).derive();
  night
    .abort({ usage: { usd: 1, tokens: 2 }, retryAt: START })
    .sprint({ fixes: ["errors"], breaks: ["tests"] }, { outcome: "failed" });
  night
    .retire()
    .lift()
    .do("accept", { ...BY, criterion: "readme" })
    .do("reject", { ...BY, criterion: "readme" });
  night
    .look({ fixes: ["tests"] })
    .derive()
    .turns(3, { outcome: "aborted" })
    .lift()
    .run((gap) => ({ fixes: [gap] }));
  const away = { setup: true, criteria: [] };
  night
    .do("tryEnvironment", { tries: [away, away], commit: "c0ffee", output: "No route", atStart: true })
    .do("tryEnvironment", { tries: [{ setup: false, criteria: [] }], commit: "c0ffee" });
  const checks = { weakenings: [{ kind: "protected", files: ["a"] }], verdict: { agrees: true, reason: "Fine" } };
  const pins = { baseline: "#B1", files: { a: { from: null, to: "a" } } };
  night.do("stop", { reason: "Lunch" }).do("resume", BY);
  return night
    .approve({ mission: { ...night.mission, agent: "./fix.sh", mode: "spoon-fed", commit: true, rollback: "worse" } })
    .approve({ mission: { ...night.mission, rollback: true } })
    .approve({ mission: { ...night.mission, agent: ["./fix.sh", "claude"] }, resetBudget: true })
    .hint("tests")
    .do("clearHints", BY)
    .skip("readme")
    .look({ breaks: ["tests"] })
    .derive()
    .do("startSprint")
    .do("waitToLand", { sprint: night.state.sprints[0].id, reason: "Busy", files: ["a"] })
    .do("closeSprint", { question: "Which?", unfinished: true, results: night.results, landed: false })
    .lift()
    .attempt({ proposal: "Needed", checks, pins, landed: true })
    .do("accept", { ...BY, all: true, reason: "Fine" })
    .do("reject", { ...BY, sprint: night.state.proposals[0].sprint, reason: "No" })
    .do("revertProposal", { sprint: night.state.proposals[0].sprint, commit: "bacc", pins });
}

describe("folding", () => {
  it("starts from nothing", () => {
    const { spent, round: _first, ...rest } = fold([]);
    expect(
      Object.values({ ...rest, ...spent })
        .flat()
        .filter(Boolean),
    ).toEqual([]);
  });

  it("gives one state whatever the order of lines, and however often one is repeated", () => {
    const { events, state } = eventful();
    expect(fold([...events, ...events].reverse())).toEqual(state);
  });

  it("goes on from an earlier state, and neither changes nor freezes it", () => {
    const { events, state } = eventful();
    const earlier = fold(events.slice(0, 9));
    expect(fold(events.slice(9), earlier)).toEqual(state);
    expect(earlier).toEqual(fold(events.slice(0, 9)));
    expect(Object.isFrozen(earlier)).toBe(false);
  });

  it("orders by seq, then id, then hash", () => {
    const positions = [
      { seq: 1, id: "B" },
      { seq: 2, id: "A", hash: "9" },
      { seq: 2, id: "B" },
      { seq: 2, id: "B", hash: "1" },
      { seq: 2, id: "B", hash: "2" },
    ];
    const signs = positions.map((one) => positions.map((other) => Math.sign(foldOrder(one, other))));
    expect(signs).toEqual(positions.map((_, row) => positions.map((_, column) => Math.sign(row - column))));
  });

  it("stops at an event from a newer release", () => {
    for (const newer of [{ v: 2 }, { v: 4 }, { type: "goal.paused" }]) {
      const { events } = draft().forge("mission.stopped", {}, { id: "01NEWER", ...newer });
      let problems = [];
      try {
        fold(events);
      } catch (error) {
        problems = error.problems;
      }
      expect(problems).toEqual([
        { code: "upgrade", message: "Event 01NEWER is from a newer release. Upgrade mission-ledger." },
      ]);
    }
  });

  it("passes over a user's event, and a newer one that is ignorable", () => {
    const night = story().derive().forge("x.note", {}).forge("goal.paused", {}, { ignorable: true });
    night.forge("goal.met", { goal: "#G1" }, { v: 2, ignorable: true });
    expect(fold(night.events)).toMatchObject({ seq: 8, goal: { state: "active" } });
    expect(night.past.latestGoal.state).toBe("active");
  });

  it("accepts events about things that it never saw", () => {
    const night = draft();
    night.forge("state.assessed", { baseline: "GONE", seen: 0, results: [], changedPins: [] });
    night
      .forge("intent.created", { goal: "GONE", gap: "lint" })
      .forge("plan.created", { intent: "GONE", expires: START });
    night.forge("sprint.closed", { sprint: "#S1", outcome: "done" }).forge("review.rejected", { criterion: "gone" });
    night.forge("goal.met", { goal: "GONE" }).forge("goal.retired", { goal: "GONE", baseline: "GONE", open: ["lint"] });
    expect(night.state).toMatchObject({ goal: null, sprints: [], retirements: [], criteria: [] });
    const unmeasured = draft().forge("goal.derived", { baseline: "GONE", gaps: ["lint"] });
    expect(unmeasured.state.goal).toMatchObject({ state: "superseded", gaps: [{ failing: true, shortfall: null }] });
  });
});

describe("the format", () => {
  it("describes every field of every event that the gates write", () => {
    const { events } = eventful();
    expect(new Set(events.map(({ type }) => type))).toEqual(new Set(Object.keys(eventData)));
    for (const event of events) {
      const line = { ...event, hash: "h", prev: [] };
      expect(envelope.parse(line)).toEqual(line);
      expect(eventData[event.type].parse(event.data)).toEqual(event.data);
    }
  });

  it("explains a time that is not in ISO form", () => {
    const [event] = story().events;
    const { faults } = parseOrExplain(envelope, { ...event, hash: "h", prev: [], ts: "Monday" });
    expect(faults).toEqual([{ path: ["ts"], message: "Invalid ISO datetime" }]);
  });

  it("takes a ULID for an id, and a time in any zone", () => {
    const [event] = story().events;
    const faults = (fields) =>
      envelope.safeParse({ ...event, hash: "h", prev: [], ...fields }).error?.issues.map(({ message }) => message);
    expect(faults({ ts: "2027-01-04T01:00:00+01:00" })).toBeUndefined();
    for (const id of [`0${event.id}`, `${event.id}0`, "17"]) expect(faults({ id })).toEqual(["is not a ULID"]);
  });

  it("is known in a line of release 0.2 for what that wrote as `v: 2`, and never in a later line that may be ignored", () => {
    const types = ["hint.given", "hints.cleared", "gap.skipped", "sprint.waiting"];
    expect(types.filter((type) => isKnownFormat({ v: 2, type }))).toEqual(types);
    expect([{ v: 4 }, { v: 3, ignorable: true }].map((line) => isKnownFormat({ type: "hint.given", ...line }))).toEqual(
      [false, false],
    );
  });
});

it("takes an event for one of a type only in this format's version", () => {
  const event = story().latest.at(-1);
  expect(isOfType(event, "goal.derived", "eval.made")).toBe(true);
  expect(isOfType(event, "goal.derived")).toBe(false);
  expect(isOfType({ ...event, v: 2 }, "eval.made")).toBe(false);
  expect(isOfType(undefined, "eval.made")).toBe(false);
});

it("gives the same past whatever the order of the events", () => {
  const night = eventful();
  expect(pastOf(night.events.toReversed())).toEqual(night.past);
});

it("keeps an event's own id and time, whatever its data holds", () => {
  const night = story().forge("mission.stopped", { id: "OTHER", ts: "2000-01-01T00:00:00.000Z" });
  expect(night.state.stops).toEqual([{ id: night.latest[0].id, ts: START }]);
});
