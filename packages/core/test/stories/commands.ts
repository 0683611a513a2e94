import { RefusalError } from "@mission-ledger/core/problem";
import { needsPast } from "@mission-ledger/core/references";
import { describe, expect, it } from "vitest";
import { draft, START, story } from "../story.ts";

describe("a command", () => {
  it("numbers and dates its events", () => {
    const { latest } = story().derive().do("startSprint");
    expect(latest.map(({ v, seq, ts }) => [v, seq, ts])).toEqual([
      [3, 6, START],
      [3, 7, START],
    ]);
  });

  it("must have a known type", () => {
    for (const input of [null, undefined, "approve", {}, { type: ["stop"] }, { type: "toString" }]) {
      expect(story().ask(input).problems).toStrictEqual([
        {
          code: "invalid-command",
          message: expect.stringMatching(/^A command's type is one of: approve, newBaseline, .*, waitToLand\.$/),
        },
      ]);
    }
  });

  it("is refused with a value, not a throw", () => {
    expect(draft().ask({ type: "lift", by: "Ada" })).toMatchObject({
      ok: false,
      problems: [{ code: "nothing-to-lift" }],
    });
    expect(draft().refusal("approve", { by: "Ada", mission: {}, pins: 1 })).toBe(
      "invalid-command: pins must be a set of keys and values",
    );
  });

  it("must have the right fields", () => {
    expect(story().refusal("lift", { gaol: "ABCDEF" }).split("\n")).toEqual([
      "invalid-command: by is missing",
      'invalid-command: gaol is not a known key. Did you mean "goal"?',
    ]);
    expect(story().refusal("lift", { by: " " })).toBe("invalid-command: by must not be empty");
    expect(story().refusal("closeSprint", { usage: { usd: -1 } })).toBe(
      "invalid-command: usage.usd must be at least 0",
    );
  });

  it("is refused to an agent if it is a person's, with no hint to follow", () => {
    const night = story();
    const persons = {
      approve: { mission: night.mission },
      newBaseline: { mission: night.mission },
      lift: {},
      resume: {},
      accept: { criterion: "readme" },
      reject: { criterion: "readme" },
      deriveGoal: { pick: ["lint"] },
    };
    for (const [type, fields] of Object.entries(persons)) {
      expect(night.refusal(type, { by: "Ada", ...fields }, { agent: true })).toBe(
        "human-only: Only a person may do this, and MISSION_AGENT says that an agent is asking. Leave it to them, and say so in your note.",
      );
    }
    expect(night.codes("assess", { results: night.results, supplied: true }, { agent: true })).toEqual(["human-only"]);
    expect(night.codes("assess", { results: night.results }, { agent: true })).toEqual([]);
    expect(night.codes("deriveGoal", {}, { agent: true })).toEqual([]);
    expect(night.codes("stop", {}, { agent: true })).toEqual([]);
  });

  it("can be refused by a throw that keeps its problems", () => {
    const problems = [
      { code: "a", message: "One." },
      { code: "b", message: "Two." },
    ];
    const { name, message, problems: kept } = new RefusalError(...problems);
    expect([name, message, kept]).toEqual(["RefusalError", "One.\nTwo.", problems]);
  });
});

describe("a user's own event", () => {
  it("is kept, even before approval, and decides nothing", () => {
    expect(draft().do("emit", { event: "x.deploy" }).wrote).toEqual([["x.deploy", "supervisor", {}]]);
    const night = story();
    const before = night.shown;
    expect(night.do("emit", { event: "x.deploy", data: { to: "staging" }, by: "Ada" }).wrote).toEqual([
      ["x.deploy", "Ada", { to: "staging" }],
    ]);
    expect(night.shown).toEqual({ ...before, seq: before.seq + 1 });
  });

  it("can't take a gate's type", () => {
    expect(story().refusal("emit", { event: "goal.met" })).toBe(
      'gate-owned: Only a gate may write goal.met. Your own types start with "x.", as in x.deploy.',
    );
  });
});

describe("an id", () => {
  const short = (night, name) => night.names.resolve(name).slice(-6).toLowerCase();

  it("can be its last six characters, in either case, whatever it names", () => {
    const night = story();
    night.assess({ baseline: short(night, "#B1") }).do("evaluate", { state: short(night, "#R2") });
    night.derive({ eval: short(night, "#E2") }).do("createIntents", { goal: short(night, "#G1") });
    night.do("startSprint", { intent: short(night, "#I1") }, { past: undefined });
    expect(night.do("closeSprint", { sprint: short(night, "#S1") }).data.sprint).toBe("#S1");
    expect(night.codes("closeSprint", { sprint: short(night, "#S1") }, { past: undefined })).toEqual([]);
  });

  it("can be the suffix of something in the past", () => {
    const night = story().derive().retire().lift().derive();
    expect(night.codes("closeGoal", { goal: short(night, "#G1") })).toEqual(["goal-retired"]);
    expect(night.codes("startSprint", { intent: short(night, "#I1") })).toEqual(["goal-retired"]);
  });

  it("can be the suffix of an old eval or sprint, or of an open sprint when the past is at hand", () => {
    const night = story({ attemptsPerGap: 30, patience: 30 }).derive().sprint();
    for (let sprints = 0; sprints < 20; sprints++) night.attempt();
    expect(night.codes("retireGoal", { eval: short(night, "#E1") })).toContain("eval-not-newest");
    expect(night.codes("closeSprint", { sprint: short(night, "#S1") })).toEqual([]);
    expect(
      night.do("startSprint").codes("closeSprint", { sprint: short(night, "#S22") }, { past: night.past }),
    ).toEqual([]);
  });

  it("must be long enough", () => {
    expect(story().derive().refusal("closeGoal", { goal: "00005" })).toBe(
      "unknown-goal: There is no goal 00005. Give at least the last 6 characters of its id.",
    );
  });

  it("must mean one thing", () => {
    const night = story();
    const data = { eval: "#E1", baseline: "#B1", gaps: ["lint"] };
    for (const id of ["01AQQQQQQ", "01BQQQQQQ", "01CRRRRRR"]) night.forge("goal.derived", data, { id });
    expect(night.refusal("closeGoal", { goal: "qqqqqq" })).toBe(
      "ambiguous-id: qqqqqq ends both 01AQQQQQQ and 01BQQQQQQ. Give more of it.",
    );
    expect(night.codes("closeGoal", { goal: "bqqqqqq" })).toEqual(["goal-superseded"]);
  });

  it("sends a reader to the history only if the state doesn't hold it", () => {
    const night = story().derive().sprint().do("startSprint");
    const needs = (references) => needsPast(night.state, night.names.resolve(references));
    expect(needs({ goal: "#G1", eval: "#E2", sprint: "#S1", intent: "#I2", state: "#R1" })).toBe(false);
    expect(needs({ goal: null, sprint: "#S2" })).toBe(false);
    expect(needs({ goal: "#G1", eval: "#E1" })).toBe(true);
    expect(needs({ intent: "#I1" })).toBe(true);
  });

  it("matches nothing in an empty ledger", () => {
    expect(draft().codes("assess", { baseline: "ABCDEF" })).toEqual(["no-mission"]);
    expect(draft().codes("evaluate", { state: "ABCDEF" })).toEqual(["no-mission"]);
    expect(draft().codes("startSprint", { intent: "ABCDEF" })).toEqual(["no-mission"]);
  });
});
