import { nestsTooDeep } from "@mission-ledger/core/limits";
import { methodOf } from "@mission-ledger/core/method";
import { asWritten, readMission } from "@mission-ledger/core/read-mission";
import { faultText } from "@mission-ledger/core/schema/explain";
import { mission as approvedMission } from "@mission-ledger/core/schema/mission";
import { isDuration, readInstant } from "@mission-ledger/core/schema/typed-time";
import { durationMs } from "@mission-ledger/core/time";
import { cut, listed } from "@mission-ledger/core/words";
import { describe, expect, it } from "vitest";
import { meetsTarget, readNumber, readTarget, shortfall } from "../../src/schema/target.ts";

const read = (fields) => readMission({ mission: "Tidy up", criteria: [{ id: "lint" }], ...fields });
const faults = (fields) => read(fields).faults?.map(faultText).join("\n") ?? "";
const criterionFaults = (fields) => faults({ criteria: [{ id: "lint", ...fields }] }).replaceAll("criteria[0].", "");

describe("a written mission", () => {
  it("gets its defaults", () => {
    const criteria = [
      { id: "lint", check: "npm run lint" },
      { id: "ms", measure: "bench", target: "≤70.0", retries: 2 },
      { id: "own" },
    ];
    expect(read({ $schema: "./schema.json", criteria }).mission).toStrictEqual({
      mission: "Tidy up",
      criteria: [
        { id: "lint", check: "npm run lint", retries: 0, confirm: 1, timeout: "10m" },
        { id: "ms", measure: "bench", target: "<= 70", retries: 2, confirm: 1, timeout: "10m" },
        { id: "own" },
      ],
      protect: [],
      constraints: [],
      context: [],
      mode: "autonomous",
      commit: true,
      rollback: true,
      budget: { sprints: 100 },
      policy: {
        gapsPerGoal: 3,
        attemptsPerGap: 2,
        confirmRuns: 30,
        maxAborted: 3,
        maxHandouts: 3,
        sprintTimeout: "30m",
        parallel: 1,
        outage: "24h",
      },
    });
  });

  it("is the same mission with a `version` of 1 or 2, and a later one needs a later release", () => {
    for (const version of [1, 2]) expect(read({ version }).mission).toStrictEqual(read().mission);
    expect(read({ version: 3 }).faults).toMatchObject([{ path: ["version"], code: "upgrade" }]);
  });

  it("takes the short and the long form of a protected path and an agent", () => {
    expect(read({ protect: ["a/b", { path: "c" }, { path: "d", allowNew: true }] }).mission.protect).toEqual([
      { path: "a/b", allowNew: false },
      { path: "c", allowNew: false },
      { path: "d", allowNew: true },
    ]);
    expect(read({ agent: "./fix.sh" }).mission.agent).toBe("./fix.sh");
    for (const use of ["claude", "codex", "pi"])
      expect(read({ agent: { use } }).mission.agent).toEqual({ use, args: [] });
  });

  it("has a digest of what was written, whatever the order of keys", () => {
    const { digest } = read();
    expect(readMission({ criteria: [{ id: "lint" }], mode: undefined, mission: "Tidy up" }).digest).toBe(digest);
    expect(read({ mode: "autonomous" }).digest).toMatch(/^[0-9a-f]{64}$/);
    expect(read({ mode: "autonomous" }).digest).not.toBe(digest);
  });

  it("is told the nearest key to each unknown one", () => {
    expect(faults({ CRITERA: 1, policy: { MAXABORT: 1, sprint_timeout: 1 } }).split("\n")).toEqual([
      'policy.MAXABORT is not a known key. Did you mean "maxAborted"?',
      'policy.sprint_timeout is not a known key. Did you mean "sprintTimeout"?',
      'CRITERA is not a known key. Did you mean "criteria"?',
    ]);
    expect(faults({ criteria: [{ id: "a", dependsOn: ["b"] }] })).toContain('Did you mean "after"?');
  });

  it("is told in plain words what is wrong with a field", () => {
    const mistakes = [
      [{ mission: undefined }, "mission is missing"],
      [{ mission: 1 }, "mission must be text"],
      [{ criteria: "lint" }, "criteria must be a list"],
      [{ criteria: Array(1001).fill({ id: "a" }) }, "criteria must list at most 1000 criteria"],
      [{ commit: "yes" }, "commit must be true or false"],
      [{ mode: "auto" }, "mode must be autonomous or spoon-fed"],
      [{ budget: 5 }, "budget must be a set of keys and values"],
      [{ budget: { usd: "5" } }, "budget.usd must be a number"],
      [{ budget: { usd: 0 } }, "budget.usd must be more than 0"],
      [{ budget: { sprints: 1.5 } }, "budget.sprints must be a whole number"],
      [{ budget: { sprints: 1e99 } }, "budget.sprints must be at most 9007199254740991"],
      [
        { budget: { deadline: "tomorrow" } },
        "budget.deadline must be a date and time with its zone, such as 2027-01-31T08:00:00Z or 2027-01-31 08:00 +01:00",
      ],
      [{ policy: { maxRetired: 0 } }, "policy.maxRetired must be at least 1"],
      [{ policy: { cadence: "30" } }, "policy.cadence must be a length of time with its unit, such as 90s, 30m or 2h"],
      [{ protect: [1] }, "protect[0] must be a path or { path, allowNew, allowEdits, allowKeys }"],
      [{ protect: [{ path: "a", allowNew: 1 }] }, "protect[0].allowNew must be true or false"],
      [
        { protect: [{ path: 1, alowNew: true }] },
        'protect[0].path must be text\nprotect[0].alowNew is not a known key. Did you mean "allowNew"?',
      ],
      [{ agent: 1 }, "agent must be claude, codex, pi, a shell command or { use, args }"],
      [{ agent: { use: "vim" } }, "agent.use must be claude or codex or pi"],
      [{ rollback: true, commit: false }, "rollback reverts by a commit, so it needs commit: true"],
      [{ rollback: false, commit: false }, ""],
    ];
    expect(mistakes.map(([fields]) => faults(fields))).toEqual(mistakes.map(([, message]) => message));
    expect(readMission("text").faults.map(faultText)).toEqual(["must be a set of keys and values"]);
  });

  it("protects only paths under its folder", () => {
    for (const path of ["/etc", "~/notes", "C:\\src", "c:/src"]) {
      expect(faults({ protect: [path] })).toBe("protect[0] must be relative to the mission's folder");
    }
  });

  it("is told which keys of a criterion don't go together", () => {
    const measured = { measure: "tsc", target: "== 0" };
    const mistakes = [
      [{ check: "a", review: "b" }, "review can't stand beside check: use one of check, measure, review and judge"],
      [{ ...measured, review: "b" }, "review can't stand beside measure: use one of check, measure, review and judge"],
      [{ measure: "tsc" }, 'measure needs a target beside it, such as target: "<= 70"'],
      [{ check: "a", target: "< 1" }, "target goes with measure, not with check"],
      [{ count: "error" }, "count goes with measure"],
      [{ step: 1 }, "step goes with a target"],
      [{ ...measured, count: "" }, "count must not be empty"],
      [
        { ...measured, count: "f(" },
        "count is not a regular expression. Put \\ before each ( [ * + or ? that you mean as text",
      ],
      [{ ...measured, count: "error TS", step: 1 }, ""],
      [
        { target: "70" },
        'target must be one of <, <=, ==, >= or > and then a plain number, such as "<= 70"; or minimize or maximize',
      ],
      [{ check: "a\0" }, "check must not hold a NUL"],
    ];
    expect(mistakes.map(([fields]) => criterionFaults(fields))).toEqual(mistakes.map(([, message]) => message));
  });

  it("names each criterion once, in any script", () => {
    expect(faults({ criteria: [{ id: "a" }, { id: "größe.p50:ms" }, { id: "a" }] })).toBe(
      'criteria[2].id repeats "a": each needs its own',
    );
    for (const id of ["two words", "-flag", "a".repeat(65)]) {
      expect(criterionFaults({ id })).toBe(
        "id must be up to 64 letters, digits, dots, colons, dashes or underscores, with no spaces",
      );
    }
  });

  it("says by a criterion's keys how it is decided", () => {
    const reader = (keys) => methodOf({ measure: "bench", ...keys }).reader;
    expect([methodOf({ check: "test" }), methodOf({})]).toEqual([
      { kind: "check", command: "test" },
      { kind: "supplied" },
    ]);
    expect([reader(), reader({ extract: "(.*) ms" }), reader({ json: "p95" })]).toEqual([
      { from: "last-line" },
      { from: "extract", pattern: "(.*) ms" },
      { from: "json", path: "p95" },
    ]);
  });

  it.each([
    [{ measure: "x", target: "< 1", count: "a", json: "b" }, "json", "can't stand beside count"],
    [{ measure: "x", target: "< 1", extract: "ms" }, "extract", "needs a group"],
    [{ junit: "r.xml" }, "junit", "goes with check"],
    [{ check: "x", junit: "r.xml", target: "< 3" }, "target", "goes with measure"],
    [{ manual: true }, "manual", "goes with review"],
    [{ dependsOn: ["a"] }, "dependsOn", "after"],
  ])("refuses the criterion %j", (keys, key, message) => {
    expect(read({ criteria: [{ id: "lint", ...keys }] }).faults).toMatchObject([
      { path: ["criteria", 0, key], message: expect.stringContaining(message) },
    ]);
  });

  it("is stored whole, and is the same mission when it is approved again", () => {
    const criteria = [
      { id: "a", check: "x", junit: "r.xml", step: 2 },
      { id: "b", measure: "x", extract: "(.*) ms", target: " Maximise ", after: ["a"] },
      { id: "c", judge: "It is clear.", after: "all" },
    ];
    const sandboxes = [false, { network: ["example.com"], read: ["/data"], env: ["CI"] }, undefined];
    for (const [index, proposals] of ["person", "judge", "never"].entries()) {
      const sandbox = sandboxes[index];
      const { mission } = read({
        criteria,
        sandbox,
        agent: { acp: "a" },
        judge: { use: "claude" },
        policy: { proposals },
      });
      expect([mission.sandbox, mission.agents, mission.judge, mission.criteria[1].target]).toEqual([
        sandbox,
        [{ acp: "a", allow: [] }],
        { use: "claude", args: [] },
        "maximize",
      ]);
      expect([approvedMission.parse(mission), read(asWritten(mission)).mission]).toEqual([mission, mission]);
    }
  });

  it("has no rollback if it makes no commits, and is refused if it is nothing", () => {
    const { mission } = read({ commit: false });
    expect([approvedMission.parse(mission).rollback, readMission(null).faults.length]).toEqual([false, 1]);
  });

  it("is told of a mistake in the kind of agent that it meant", () => {
    expect(read({ agent: { acp: "a", alow: [] } }).faults).toMatchObject([{ path: ["agent", "alow"] }]);
  });
});

describe("a target", () => {
  it("compares as its sign says", () => {
    const verdicts = (sign) => [4, 5, 6].filter((value) => meetsTarget(value, readTarget(` ${sign} 5 `)));
    expect(["<", "<=", "≤", "=", "==", ">=", "≥", ">"].map(verdicts)).toEqual([
      [4],
      [4, 5],
      [4, 5],
      [5],
      [5],
      [5, 6],
      [5, 6],
      [6],
    ]);
  });

  it("is a sign and one plain number", () => {
    expect(["12", "-1.25", "+.25", "3.", "1e10", "2E-2"].map(readNumber)).toEqual([12, -1.25, 0.25, 3, 1e10, 0.02]);
    for (const text of ["", "1,000", "0x10", "1e999", " 1", "1 "]) expect(readNumber(text)).toBeUndefined();
    for (const text of ["5", "=> 5", "< 5 ms", "< five", "x < 5"]) expect(readTarget(text)).toBeUndefined();
  });

  it("gives a shortfall from either side, and none once met", () => {
    const at = (value, target) => shortfall(value, readTarget(target));
    expect([at(8, "== 5"), at(2, "== 5"), at(2, "<= 5"), at(1e308, "< -1e308")]).toEqual([3, 3, 0, Number.MAX_VALUE]);
  });
});

describe("time", () => {
  it("reads a duration only with its unit", () => {
    const seconds = {
      "1ms": 0.001,
      "90s": 90,
      "1.25 Minutes": 75,
      "1h30m": 5400,
      "1 hr 1 min 1 sec": 3661,
      "1 hour 1 minute 1 second": 3661,
      "2 hours 2 mins 2 secs": 7322,
      "2hrs 2seconds": 7202,
      "1 week 1 day": 691_200,
      "2 weeks": 1_209_600,
      "3650 days": 315_360_000,
    };
    for (const [text, length] of Object.entries(seconds))
      expect([text, isDuration(text), durationMs(text) / 1000]).toEqual([text, true, length]);
    expect(["30", "0s", "5 months", "about 5m", "5m or so", "3651d"].filter(isDuration)).toEqual([]);
  });

  it("reads a moment alike in every machine's zone", () => {
    const { TZ } = process.env;
    process.env.TZ = "Asia/Tokyo";
    const instant = readInstant("2027-01-31 08:00 UTC");
    if (TZ === undefined) delete process.env.TZ;
    else process.env.TZ = TZ;
    expect(instant).toBe("2027-01-31T08:00:00.000Z");
  });

  it("reads a moment however it is spelt, if it names its zone", () => {
    const spellings = [
      "2027-01-31T08:00:00Z",
      " 2027/01/31  8:00 utc ",
      "2027-01-31 09:00+01",
      "2027-01-31 02:30 -0530",
      "2027-01-31t13:45:00.000+05:45",
      "2027-01-31 08:00 GMT",
    ];
    expect(spellings.map(readInstant)).toEqual(spellings.map(() => "2027-01-31T08:00:00.000Z"));
    expect(readInstant("2027-01-31 08:00:07.25Z")).toBe("2027-01-31T08:00:07.250Z");
    const unclear = [
      "2027-01-31 08:00",
      "2027-02-30 08:00Z",
      "2027-13-01 08:00Z",
      "2027-01-31 25:00Z",
      "by 2027-01-31 08:00Z",
      "2027-01-31 08:00Z or so",
    ];
    expect(unclear.map(readInstant)).toEqual(unclear.map(() => undefined));
  });
});

describe("limits", () => {
  it("names eight of a long list", () => {
    expect([listed([..."abcdefgh"]), listed([..."abcdefghij"])]).toEqual([
      "a, b, c, d, e, f, g, h",
      "a, b, c, d, e, f, g, h and 2 more",
    ]);
  });

  it("never cuts through a character", () => {
    expect([cut("😀😀", 3), cut("😀😀", 4), cut("abc", 2)]).toEqual(["😀", "😀😀", "ab"]);
  });

  it("allows 64 levels of nesting", () => {
    const nested = (levels) =>
      levels === 1 ? { text: "a", none: null } : levels % 2 ? [1, nested(levels - 1)] : { in: nested(levels - 1) };
    expect([nestsTooDeep(nested(64)), nestsTooDeep(nested(65))]).toEqual([false, true]);
  });
});
