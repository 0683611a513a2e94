import { describe, expect, it } from "vitest";
import { isCadenceMeasurement, isHandedToAgent, suspectsIn } from "../../src/environment.ts";
import { eventData } from "../../src/schema/events.ts";
import { minutesIn, story } from "../story.ts";

const WORKS = { setup: false, criteria: [] };
const SETUP = { setup: true, criteria: [] };
const failing = (...criteria) => ({ setup: false, criteria });
const AWAY = { tries: [SETUP, SETUP], commit: "c0ffee00c0ffee", output: "No route to the registry" };

const working = (setting) => story({ passing: ["tests", "types"], ...setting }).derive();
const fails = (night, more) => night.do("tryEnvironment", { ...AWAY, ...more });
const recovers = (night) => night.do("tryEnvironment", { tries: [WORKS] });
const waited = (night) => night.at(night.next().until);
const reading = (criterion, more) => ({ results: [{ criterion, passed: false, ...more }] });

describe("the environment", () => {
  it("is suspected when `setup` fails, or a criterion that passed, and not for a gap or a flake", () => {
    const { state } = working();
    expect(suspectsIn(state, { ...reading("tests"), setupFailed: true })).toEqual(SETUP);
    expect(suspectsIn(state, reading("tests"))).toEqual(failing("tests"));
    expect(suspectsIn(state, reading("lint", { lost: ["adds"] }))).toEqual(failing("lint"));
    expect(suspectsIn(working({ mission: { rollback: false } }).state, reading("tests"))).toEqual(failing("tests"));
    for (const found of [reading("lint"), reading("tests", { flaky: true }), {}])
      expect(suspectsIn(state, found)).toBeUndefined();
  });

  it("is not suspected where nothing is known to have worked", () => {
    const suspects = ({ state }) => suspectsIn(state, { setupFailed: true });
    for (const report of [{ supplied: true }, { setupFailed: true }, { changedPins: ["a.test.js"] }])
      expect(suspects(working().assess(report))).toBeUndefined();
    const night = working();
    expect(suspects(night.approve({ resetBudget: true }))).toEqual(SETUP);
    expect(suspects(night.approve({ mission: { ...night.mission, setup: "npm ci" } }))).toBeUndefined();
    expect(suspects(night.assess())).toEqual(SETUP);
  });

  it("leaves what a cadence measurement finds to an agent", () => {
    const met = (policy) => story({ failing: [], passing: ["tests", "types"], ...policy });
    const nights = [met({ cadence: "1h" }).look(), met({ cadence: "1h" }), met().look()];
    expect(nights.map(({ state }) => isCadenceMeasurement(state))).toEqual([true, false, false]);
    expect(isCadenceMeasurement(met({ cadence: "1h" }).look({ breaks: ["tests"] }).state)).toBe(false);
    expect(isCadenceMeasurement(met({ cadence: "1h" }).newBaseline().state)).toBe(false);
  });

  it("is blamed only for what fails twice", () => {
    const wrote = (...tries) => working().do("tryEnvironment", { tries }).latest[0]?.data.failing;
    expect([wrote(), wrote(SETUP), wrote(SETUP, WORKS), wrote(failing("tests"), failing("types"))]).toEqual(
      Array(4).fill(undefined),
    );
    expect(wrote(failing("tests", "types"), failing("tests"))).toEqual(failing("tests"));
    expect(wrote(SETUP, failing("tests"))).toEqual(failing("tests"));
    expect(working().codes("tryEnvironment", AWAY, { agent: true })).toEqual(["human-only"]);
  });

  it("starts no sprint, and is tried again after pauses that double", () => {
    const night = fails(working());
    expect(night.next()).toMatchObject({
      action: "WAIT",
      reason: expect.stringContaining("`setup` now fails on commit c0ffee00, where it worked"),
      until: minutesIn(5 / 60),
    });
    expect(night.codes("startSprint")).toEqual(["retry-later"]);
    expect(waited(night).next().action).toBe("ASSESS");
    expect(fails(night).next().until).toBe(minutesIn(15 / 60));
    expect(recovers(night).next().action).toBe("SPRINT");
    expect(recovers(night).latest).toEqual([]);
  });

  it("keeps an open sprint from expiring, and gives way to a stop and to the deadline", () => {
    const night = fails(working().do("startSprint").at(minutesIn(90)));
    expect(night.next().action).toBe("WAIT");
    expect(night.do("stop").next().cause).toBe("stopped");
    const late = fails(working({ mission: { budget: { deadline: minutesIn(1 / 60) } } }));
    expect(waited(late).now).toBe(minutesIn(1 / 60));
    expect(late.next().cause).toBe("budget");
  });

  it("blocks past the outage, or at once at the start of a run, with the output", () => {
    const night = fails(fails(working()).at(minutesIn(24 * 60 - 1)));
    expect(night.next().action).toBe("WAIT");
    const block = { cause: "environment", grant: "ENVIRONMENT", reason: expect.stringContaining(AWAY.output) };
    expect(fails(night.at(minutesIn(24 * 60))).next()).toMatchObject(block);
    expect(night.codes("startSprint")).toEqual(["environment"]);
    expect(fails(fails(working(), { atStart: true })).next()).toMatchObject(block);
    // A person has mended it, so the next outage has a clock of its own.
    expect(fails(recovers(night)).next().action).toBe("WAIT");
  });

  it("ends the night if it keeps coming and going while no sprint works", () => {
    const flapped = () => recovers(fails(working({ outage: "1h" })));
    const next = (night) => fails(night.at(minutesIn(60))).next().action;
    expect([next(flapped().look()), next(flapped().abort())]).toEqual(["BLOCKED", "BLOCKED"]);
    expect(next(flapped().sprint())).toBe("WAIT");
    expect(
      next(
        flapped()
          .look({ fixes: ["lint"] })
          .look(),
      ),
    ).toBe("WAIT");
  });

  it("is handed to an agent by a lift, which believes the next report", () => {
    const night = fails(working(), { tries: [failing("tests"), failing("tests")], atStart: true }).lift();
    expect([eventData["block.lifted"].parse(night.data).grant, night.next().action]).toEqual(["ENVIRONMENT", "ASSESS"]);
    expect(suspectsIn(night.approve().state, reading("tests"))).toBeUndefined();
    expect(night.look({ breaks: ["tests"] }).next().action).toBe("SPRINT");
    expect(suspectsIn(night.state, reading("types"))).toEqual(failing("types"));
  });

  it("is waited for no longer after an approval, or a report from elsewhere", () => {
    expect(fails(working()).approve().next().action).toBe("SPRINT");
    expect(fails(working()).look().next().action).toBe("SPRINT");
  });

  it("is not suspected when a gap's number fails its confirmation, since its pass may have been luck", () => {
    const night = story({ failing: ["lint"], values: { gap: 5, steady: 0 } }).look({ values: { gap: 0 } });
    const suspects = (criterion, more) => suspectsIn(night.state, reading(criterion, more))?.criteria;
    const NOISY = { values: [4, 5, 4, 5, 4] };
    expect(suspects("gap", NOISY)).toEqual(["gap"]);
    night.look({ fixes: ["lint"] });
    expect([suspects("gap", NOISY), suspects("steady", NOISY), suspects("lint")]).toEqual([
      undefined,
      ["steady"],
      ["lint"],
    ]);
  });

  it("is an agent's to mend after a lift, and for as long as reports say that `setup` fails", () => {
    const night = fails(working(), { atStart: true });
    const isHanded = ({ state }) => isHandedToAgent(state);
    expect(night.data.atStart).toBe(true);
    expect([
      isHanded(night),
      isHanded(night.lift()),
      isHanded(night.assess({ setupFailed: true })),
      isHanded(night.assess()),
    ]).toEqual([false, true, true, false]);
    expect(fails(working()).data).not.toHaveProperty("atStart");
  });

  it("is measured afresh after a lift, though a sprint has closed since", () => {
    const night = fails(working().do("startSprint"), { atStart: true }).lift();
    expect(night.do("closeSprint").next().action).toBe("ASSESS");
  });

  it("is still waited for when a sprint closes, even the budget's last", () => {
    for (const budget of [{ sprints: 1 }, { sprints: 1, deadline: minutesIn(60) }])
      expect(
        fails(working({ mission: { budget } }).do("startSprint"))
          .do("closeSprint")
          .next(),
      ).toMatchObject({ action: "WAIT", role: "supervisor" });
  });

  it("keeps its clock until the mission is confirmed, and when two branches saw it recover", () => {
    const broken = () => fails(working({ outage: "1h" }));
    const base = broken();
    const nights = [
      recovers(broken()).look({ fixes: ["lint"] }),
      recovers(broken())
        .look({ fixes: ["lint"] })
        .look({ breaks: ["tests"] }),
      recovers(base.branch()).merge(recovers(base.branch())),
    ];
    for (const night of nights) expect(fails(night.at(minutesIn(60))).next().cause).toBe("environment");
  });

  it("is left alone by a lift or a recovery from a branch that never saw it mended", () => {
    const base = fails(working(), { atStart: true });
    const mended = recovers(base.branch());
    for (const other of [base.branch().lift(), recovers(base.branch())])
      expect(mended.merge(other).next().action).toBe("SPRINT");
  });
});

describe("a commit hook that was skipped", () => {
  const SKIPPED = { landed: true, commits: ["c0ffee"], findings: [{ kind: "hook-skipped" }] };
  const met = (closing = SKIPPED) =>
    story()
      .derive()
      .sprint({ fixes: ["lint"] }, closing)
      .close();

  it("must accept the whole change before DONE", () => {
    expect(met().look().next()).toMatchObject({ cause: "commit-refused", hint: "mission assess" });
    const night = met().look({}, { hookRefusal: "A key is in config.js" });
    expect(night.next()).toMatchObject({ cause: "commit-refused", reason: expect.stringContaining("config.js") });
    expect(night.look({}, { hookAccepts: true }).next().action).toBe("DONE");
  });

  it("is owed nothing for work that did not land", () => {
    expect(
      met({ ...SKIPPED, landed: false })
        .look()
        .next().action,
    ).toBe("DONE");
  });

  it("is owed the change whatever else was found, and only if a commit went without it", () => {
    const next = (closing) =>
      met({ ...SKIPPED, ...closing })
        .look()
        .next().action;
    const denied = { kind: "denied" };
    expect(
      [{ findings: [denied, ...SKIPPED.findings] }, { findings: [denied] }, { commits: undefined }].map(next),
    ).toEqual(["BLOCKED", "DONE", "DONE"]);
  });
});
