import { readFileSync } from "node:fs";
import { writtenMission } from "@mission-ledger/core/schema/written-mission";
import Ajv from "ajv";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import * as z from "zod/mini";
import { parseMissionFile } from "../src/mission-file/parse.ts";

const CLEAN = `mission: Be fast
criteria:
  - id: tests
    check: npm test
  - id: ms
    measure: node bench.mjs
    target: "<= 70"
protect: [test/**]
commit: true
budget:
  deadline: 2027-01-31T08:00:00Z
`;
const edited = (from, to) => parseMissionFile(CLEAN.replace(from, to));
const clean = parseMissionFile(CLEAN);

describe("a mission file", () => {
  it.each([
    ["CRLF", /\n/g, "\r\n"],
    ["comments and blank lines", /\n/g, " # note\n\n"],
    ["another key order", /^(mission.*\n)([\s\S]*)/, "$2$1"],
    ["a document marker", /^/, "---\n"],
    ["a key with no value", /$/, "constraints:\n"],
    ["one path in place of a list", "[test/**]", "test/**"],
    ["no-break spaces from a web page", /^ +|(?<=:) /gm, (spaces) => "\u00a0".repeat(spaces.length)],
    ["another word for true", "true", "Yes"],
  ])("has the same digest with %s", (_, from, to) => {
    expect(edited(from, to).digest).toBe(clean.digest);
  });

  it.each([
    ["<=70", "<= 70"],
    ["≤ 70", "<= 70"],
    ["≥70.5", ">= 70.5"],
    [">= 90  # at least", ">= 90"],
    [">5", "> 5"],
    ["= 0", "== 0"],
  ])("reads the unquoted target %s", (typed, target) => {
    expect(edited('"<= 70"', typed).mission.criteria[1].target).toBe(target);
    expect(
      parseMissionFile(`mission: x\ncriteria:\n  - { id: a, measure: b, target: ${typed.split("#")[0]} }`).mission
        .criteria[0].target,
    ).toBe(target);
  });

  it("leaves a target inside a description as it is written", () => {
    const { mission } = edited("    check:", "    description: |\n      target: >= 5\n    check:");
    expect(mission.criteria[0].description).toBe("target: >= 5\n");
  });

  it.each(["2027-01-31 09:00 +01:00", "2027-01-31 8:00 UTC", "2027/01/31 08:00:00z"])(
    "reads the deadline %s",
    (typed) => {
      expect(edited("2027-01-31T08:00:00Z", typed).mission).toEqual(clean.mission);
    },
  );

  it("takes a number in quotes as the number", () => {
    expect(edited("budget:", 'budget:\n  sprints: "7"').mission.budget.sprints).toBe(7);
  });

  it("reads a quoted number of runs", () => {
    const text = 'mission: x\ncriteria: [{ id: a, check: b }]\npolicy: { confirmRuns: "5" }';
    expect(parseMissionFile(text).mission.policy.confirmRuns).toBe(5);
  });

  it("reads a quoted version, a lone carry and a number for a path as they were meant", () => {
    const text = 'version: "2"\nmission: x\ncarry: .env\ncriteria: [{ id: a, measure: b, json: 0.10, target: "== 0" }]';
    expect(parseMissionFile(text).mission).toMatchObject({ carry: [".env"], criteria: [{ json: "0.10" }] });
  });

  it("takes `check: true` as the command", () => {
    expect(edited("npm test", "true").mission.criteria[0].check).toBe("true");
  });

  it.each([
    ["criteria:", "critera:", 2, 'Did you mean "criteria"?'],
    ["    check:", "    chek:", 4, 'criteria[0].chek is not a known key. Did you mean "check"?'],
    ["  deadline", "  Deadline", 11, 'Did you mean "deadline"?'],
    ["[test/**]", "[{ path: test, allownew: true }]", 8, 'Did you mean "allowNew"?'],
    ["    check: npm test\n", "", 3, "needs one of check, measure, judge and review"],
    ['    target: "<= 70"\n', "", 6, "needs a target"],
    ['"<= 70"', "70", 7, "must be one of <, <="],
    ['"<= 70"', ">= 1,000", 7, "plain number"],
    ["id: ms", "id: tests", 5, 'repeats "tests"'],
    ["npm test", "npm test\n    timeout: 30", 5, "with its unit"],
    ["npm test", "! grep TODO x", 4, "in quotes"],
    ["npm test", "echo a: b", 4, "in quotes"],
    ["[test/**]", "[**/*.snap]", 8, "in quotes"],
    ["    check", "\tcheck", 4, "Tabs"],
    ["08:00:00Z", "08:00", 11, "with its zone"],
    [/^/, "```yaml\n", 1, "Markdown fence"],
    ["01-31", "02-30", 11, "with its zone"],
    ["commit: true", "commit: true\ncommit: false", 10, "unique"],
    ["commit: true", "agent: { use: clod }", 9, "must be claude or codex or pi"],
    [/[\s\S]*/, "", 1, "at least `mission` and `criteria`"],
  ])("names the line and cause when %j becomes %j", (from, to, line, cause) => {
    const { errors } = edited(from, to);
    expect(errors[0]).toContain(`mission.yaml line ${line}: `);
    expect(errors[0]).toContain(cause);
  });

  const criteria = (count) =>
    `mission: x\ncriteria:\n${Array.from({ length: count }, (_, id) => `- {id: c${id}, check: x}\n`).join("")}`;
  const multiplying = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n}, `.repeat(9)}]`).join(
    "\n",
  );

  it("holds 1,000 criteria", () => {
    expect(parseMissionFile(criteria(1000)).mission.criteria).toHaveLength(1000);
  });

  it.each([
    ["1,001 criteria", criteria(1001), "at most 1000"],
    ["aliases that multiply", `k0: &k0 [x]\n${multiplying}`, "aliases multiply"],
    ["brackets nested deep", `mission: ${"[".repeat(500_000)}`, "64 levels"],
    ["lists nested deep", `mission:\n${"- ".repeat(400_000)}`, "64 levels"],
    ["keys nested deep", Array.from({ length: 1200 }, (_, depth) => `${" ".repeat(depth)}k:`).join("\n"), "64 levels"],
    ["a great many keys", Array.from({ length: 90_000 }, (_, key) => `k${key}: 1`).join("\n"), "more keys"],
  ])("refuses %s", (_, text, cause) => {
    expect(parseMissionFile(text).errors[0]).toContain(cause);
  });

  it("has a published JSON Schema that is current, and that editors can check it with", () => {
    const published = JSON.parse(readFileSync(new URL("../../../mission.schema.json", import.meta.url), "utf8"));
    expect(published).toEqual({ ...z.toJSONSchema(writtenMission, { target: "draft-7" }), title: "mission.yaml" });
    const isValid = new Ajv({ strict: false }).compile(published);
    expect([isValid(parse(CLEAN)), isValid(parse(CLEAN.replace("check", "chek")))]).toEqual([true, false]);
  });
});
