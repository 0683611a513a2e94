import { describe, expect, it } from "vitest";
import { minutesIn, story } from "../story.ts";

const SETTING = { failing: [], values: { errors: 9, other: 5 }, passing: ["tests"], judged: ["clear"] };
const opened = (mission) =>
  story({ ...SETTING, mission })
    .assess({ results: readings({ criterion: "clear", passed: true }) })
    .fill();

function readings(...changed) {
  const same = [
    { criterion: "tests", passed: true },
    { criterion: "errors", value: 9 },
    { criterion: "other", value: 5 },
  ];
  return [...same.filter(({ criterion }) => !changed.some((one) => one.criterion === criterion)), ...changed];
}

const findingsOf = (night, ...changed) => night.do("closeSprint", { results: readings(...changed) }).data.findings;
const BROKEN = { criterion: "tests", passed: false };

describe("the rollback rule", () => {
  it("sets aside what breaks a criterion that passed, or turns a number into no number", () => {
    expect(findingsOf(opened())).toBeUndefined();
    expect(findingsOf(opened(), BROKEN, { criterion: "other", passed: false })).toEqual([
      { kind: "regressed", criteria: ["tests", "other"] },
    ]);
    expect(findingsOf(opened({ rollback: false }), BROKEN)).toBeUndefined();
  });

  it("sets aside what loses a test, even while the suite is red and the count falls", () => {
    expect(findingsOf(opened(), { criterion: "errors", value: 3, lost: ["adds"] })).toEqual([
      { kind: "regressed", criteria: ["errors"], tests: ["adds"] },
    ]);
  });

  it("takes no judge's opinion for harm", () => {
    expect(findingsOf(opened(), { criterion: "clear", passed: false })).toBeUndefined();
  });

  it("with `worse`, also sets aside what takes its own gap further from the target", () => {
    const worse = (criterion, value) => findingsOf(opened({ rollback: "worse" }), { criterion, value });
    expect(worse("errors", 10)).toEqual([{ kind: "worse", criteria: ["errors"], detail: "from 9 to 10" }]);
    expect([worse("errors", 9), worse("other", 99), findingsOf(opened(), { criterion: "errors", value: 10 })]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  it("goes by the old report for criteria that an approval left as they were", () => {
    const approved = (id) => {
      const night = opened();
      const criteria = night.mission.criteria.map((one) => (one.id === id ? { ...one, title: "New" } : one));
      return night.approve({ mission: { ...night.mission, criteria } });
    };
    expect([findingsOf(approved("other"), BROKEN)?.length, findingsOf(approved("tests"), BROKEN)]).toEqual([
      1,
      undefined,
    ]);
  });

  it("finds no harm in a criterion that has never been measured", () => {
    const night = opened();
    night.approve({ mission: { ...night.mission, criteria: [...night.mission.criteria, { id: "new" }] } });
    expect(findingsOf(night, { criterion: "new", passed: false })).toBeUndefined();
  });

  it("refuses to record harm as landed, and takes nobody's word for harm beside results", () => {
    expect(opened().refusal("closeSprint", { results: readings(BROKEN), landed: true })).toBe(
      "must-not-land: Sprint S1 can't land: by its own results it breaks tests.",
    );
    const findings = [{ kind: "regressed" }, { kind: "worse" }, { kind: "no-gain" }, { kind: "denied" }];
    expect(opened().do("closeSprint", { results: readings(), findings }).data).toMatchObject({
      outcome: "done",
      findings: [{ kind: "denied" }],
    });
  });

  it("finds no harm on a gap that was not read, or has changed since it was, and records only what was read", () => {
    const results = [{ criterion: "tests", passed: true }];
    const { data } = story({ ...SETTING, reviews: ["readme"], mission: { rollback: "worse" } })
      .fill()
      .do("closeSprint", { results });
    expect([data.outcome, data.results]).toEqual(["done", results]);
    const night = opened({ rollback: "worse" });
    const criteria = night.mission.criteria.map((one) => (one.id === "errors" ? { ...one, title: "New" } : one));
    night.approve({ mission: { ...night.mission, criteria } });
    expect(findingsOf(night, { criterion: "errors", value: 10 })).toBeUndefined();
  });

  it("leaves a judge's reason to the next report if the work landed", () => {
    const results = [
      { criterion: "errors", value: 9, cause: "9 errors" },
      { criterion: "clear", passed: false, cause: "Too long" },
    ];
    const causes = (landed) =>
      opened()
        .do("closeSprint", { results, landed })
        .data.results.map(({ cause }) => cause);
    expect(opened().do("closeSprint", { results, landed: true }).data.results[1]).toEqual({
      criterion: "clear",
      passed: false,
    });
    expect([causes(true), causes(false)]).toEqual([
      ["9 errors", undefined],
      ["9 errors", "Too long"],
    ]);
  });
});

describe("findings", () => {
  const outcome = (night, kind, claimed) =>
    night.do("closeSprint", { outcome: claimed, findings: [{ kind: "denied" }, { kind }] }).data.outcome;

  it("outrank what the agent claimed", () => {
    for (const kind of ["tampered", "regressed", "worse"])
      expect([outcome(opened(), kind, "done"), outcome(opened(), kind, "aborted")]).toEqual(["failed", "failed"]);
    for (const kind of ["conflict", "setup-failed", "carried", "commit-refused", "no-gain", "too-large"])
      expect([outcome(opened(), kind, "done"), outcome(opened(), kind, "aborted")]).toEqual(["failed", "aborted"]);
    expect(outcome(opened(), "left-out")).toBe("done");
  });

  it("drop the retry time of an abort that they overrule, and let that close be retried", () => {
    const closing = { sprint: "#S1", outcome: "aborted", retryAt: minutesIn(9), results: readings(BROKEN) };
    const night = opened().do("closeSprint", closing);
    expect([night.data.outcome, night.data.retryAt, night.state.agents[0].until]).toEqual(["failed", undefined, null]);
    expect(night.do("closeSprint", closing).latest).toEqual([]);
  });

  it("keep their order, and a close with results can be retried long after", () => {
    const findings = [...Array(15).fill({ kind: "denied" }), { kind: "tampered" }];
    expect(opened().do("closeSprint", { findings }).data.findings).toEqual(findings);
    const closing = { sprint: "#S1", results: readings() };
    const night = story({ ...SETTING, patience: 99 })
      .fill()
      .do("closeSprint", closing)
      .turns(21);
    expect(night.do("closeSprint", closing).latest).toEqual([]);
  });

  it("are cut to fit a line, and those that decide the outcome are kept", () => {
    const files = Array.from({ length: 1000 }, (_, index) => `file-${index}`);
    const findings = [...Array(20).fill({ kind: "denied" }), { kind: "tampered", files, more: 5 }];
    const { data } = opened().do("closeSprint", { findings });
    expect([data.outcome, data.findings.length, data.findings[0].files.length + data.findings[0].more]).toEqual([
      "failed",
      16,
      1005,
    ]);
    expect(data.findings[0].files.length).toBeLessThan(300);
    const skipped = [...Array(20).fill({ kind: "denied" }), { kind: "hook-skipped" }];
    expect(opened().do("closeSprint", { findings: skipped }).data.findings[0].kind).toBe("hook-skipped");
  });

  it("can't be left out of a retry to have the sprint close as done", () => {
    const night = opened().do("closeSprint", { findings: [{ kind: "tampered" }] });
    expect(night.codes("closeSprint", { sprint: "#S1" })).toEqual(["sprint-closed"]);
  });
});

describe("a report", () => {
  it("records that pins were not checked, if the mission has any", () => {
    const unchecked = (protect, fields) => story({ mission: { protect } }).assess(fields).data.pinsUnchecked;
    expect([unchecked(["test"]), unchecked(["test"], { changedPins: [] }), unchecked([])]).toEqual([
      true,
      undefined,
      undefined,
    ]);
  });
});
