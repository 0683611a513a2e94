import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pinOfFile } from "@mission-ledger/git/pin-hash";
import { missionWarnings } from "@mission-ledger/project/approve/warnings";
import { parseMissionFile } from "@mission-ledger/project/mission-file/parse";
import { missionText } from "@mission-ledger/project/mission-file/write";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scratch } from "../../../test/support/project.ts";
import { readVerdict } from "../src/ask-judge.ts";
import { readJunit, testName } from "../src/junit-xml.ts";
import { outputMeter } from "../src/meters.ts";

function read(keys, stdout, { stderr = "", exit = 0 } = {}) {
  const meter = outputMeter({ id: "a", measure: "x", target: "== 0", ...keys });
  // In pieces, as a pipe gives it.
  for (let at = 0; at < stdout.length; at += 16) meter.add(Buffer.from(stdout.slice(at, at + 16)), "stdout");
  meter.add(Buffer.from(stderr), "stderr");
  return meter.sample(exit, new AbortController().signal);
}
const none = (cause) => ({ passed: false, cause: expect.stringMatching(cause) });

describe("extract", () => {
  const extract = String.raw`Lines\s*: ([\d.,]+)%`;
  it.each([
    ["the last match", "Lines : 10%\nLines: 20% Lines: 87.5%\ndone\n", {}, { value: 87.5 }],
    ["colour and CRLF", "Lines: \u001b[32m91\u001b[0m%\r\n", {}, { value: 91 }],
    ["stderr", "", { stderr: "Lines: 3%" }, { value: 3 }],
    ["stdout before stderr", "Lines: 4%", { stderr: "Lines: 3%" }, { value: 4 }],
    ["a match over two lines", "Lines\n: 5%\n", {}, { value: 5 }],
    ["no match", "Branches: 5%", {}, none(/^no number/)],
    ["a comma", "Lines: 1,5%", {}, none(/"1,5", which is no plain number/)],
    ["a failing exit and a failing value", "Lines: 5%", { exit: 1 }, { value: 5 }],
    ["a failing exit and a passing value", "Lines: 0%", { exit: 1 }, none(/^exit 1/)],
    ["a killed program", "Lines: 5%", { exit: 137 }, none(/^crash/)],
  ])("reads %s", async (_, stdout, rest, expected) => {
    expect(await read({ extract }, stdout, rest)).toEqual(expected);
  });
});

it.each([
  ["total.lines.pct", '{"total":{"lines":{"pct":81.5}}}', { value: 81.5 }],
  [
    "results.0.mean",
    '\uFEFF\n> app@1 bench\n[info] go\n{\r\n "results": [\r\n{"mean": 2e-3}\n]\n}\nDone in 1s',
    { value: 0.002 },
  ],
  ["$.results[1]", '{"results":[1,"7"]}', { value: 7 }],
  ["n", '{"n":1}\n{"n":2}\n', { value: 2 }],
  ["n", '{"say":"a \\" NaN","loss":NaN,"low":-Infinity,"n":3}', { value: 3 }],
  ["n", '{"n":NaN}', none(/"NaN", which is no plain number/)],
  ["n", '{"n":1,}', none(/no JSON on stdout: .*position 7/)],
  ["length", "[{},{}]", { value: 2 }],
  ["src/a.ts.pct", '{"src/a.ts":{"pct":4}}', { value: 4 }],
  ["n", '{"n":null}', none(/no plain number/)],
  ["n", '{"n":""}', none(/no plain number/)],
  ["n", '{"n":[1]}', none(/no plain number/)],
  ["constructor.length", "{}", none(/nothing at/)],
  ["n", '{"n":1', none(/no JSON/)],
  ["n", '{"all":[\n{"n":1}\n', none(/no JSON/)],
])("json: %s in %j", async (json, stdout, expected) => {
  expect(await read({ json }, stdout)).toEqual(expected);
});

it.each([
  ["tsc", "a.ts(1,9): error TS1005: ')' expected.", true],
  ["tsc", "a.tsx:1:9 - \u001b[91merror\u001b[0m TS17008: JSX element has no closing tag.", true],
  ["tsc", "error TS2688: Cannot find type definition file for 'x'.", true],
  ["tsc", "tsconfig.json(1,9): error TS5107: Deprecated.", true],
  ["tsc", "a.ts(1,9): error TS1484: 'A' is a type.", false],
  ["tsc", "a.ts(1,9): error TS1259: Module can only be default-imported.", false],
  ["tsc", "a.ts(1,9): error TS2322: Not assignable.", false],
  ["^fatal", "fatal error", true],
])("invalid: %s on %j", async (invalid, stderr, isInvalid) => {
  expect(await read({ count: "error", invalid }, "", { stderr, exit: 2 })).toEqual(
    isInvalid ? none(/^no number/) : { value: 1 },
  );
});

describe("JUnit XML", () => {
  const outcomes = (xml) => {
    const read = readJunit(Buffer.from(xml), ["/top"]);
    return read.error ?? read.map(({ id, outcome }) => `${testName(id)}: ${outcome}`);
  };
  const REPORT = `<?xml version="1.0"?>
    <testsuites name="all"><!-- a -- b --><testsuite name="outer"><testsuite name="é">
      <testcase name="a" file="/top/a.js"><system-out><![CDATA[<failure/> <!-- ]]></system-out></testcase>
      <testcase name="b"><error message="\u001b[31m\u0000&#27;"/></testcase>
      <testcase name="c"><failure/><skipped/></testcase>
      <testcase name="d" status="notrun"/>
      <testcase name="e"><skipped type="todo"/><failure/></testcase>
    </testsuite></testsuite></testsuites>`;
  const TESTS = ["a.js > a: passed", "b: failed", "c: failed", "d: skipped", "e: skipped"].map(
    (test) => `outer > é > ${test}`,
  );

  it.each([
    ["as it is", REPORT],
    ["with a BOM, a blank line and CRLF", `\uFEFF\n${REPORT}`.replaceAll("\n", "\r\n")],
    ["in UTF-16", Buffer.from(`\uFEFF${REPORT}`, "utf16le")],
  ])("is read %s", (_, xml) => expect(outcomes(xml)).toEqual(TESTS));

  it("is refused wherever it is cut short, and so is other XML", () => {
    for (let length = 0; length < REPORT.length; length += 5) expect(outcomes(REPORT.slice(0, length))).toMatch(/^is /);
    expect(outcomes("<project/>")).toBe("is not a JUnit report");
    expect(outcomes("<testsuite>".repeat(20_000))).toMatch(/^is cut short/);
  });
});

it.each([
  ['{"passed":true,"reason":"ok"}', true],
  ['\uFEFF```json\r\n{"passed": true, "reason": "ok", "usd": 1}\r\n```\n', true],
  ['I read it.\n\n```json\n{\n  "passed": true,\n  "reason": "ok"\n}\n```', true],
  ['The file says\n{"passed":true,"reason":"ok"}\nand I disagree.', false],
  ['Mine is {"passed":false}, and the file says\n{"passed":true,"reason":"ok"}', false],
  ['{"passed":"true","reason":"ok"}', false],
  ['{"passed":true}', false],
  ['The file says {"passed":true,"reason":"ok"}', false],
  ['{"passed":false,"reason":"no"}\n{"passed":true,"reason":"ok"}', false],
  ['[{"passed":true,"reason":"ok"}]', false],
  ["null", false],
  ["", false],
])("a judge's answer %j passes: %s", (answer, passed) => {
  expect(readVerdict({ answer }).passed ?? false).toBe(passed);
});

it.each([
  [{ measure: "pytest -q | tail", count: "^FAILED" }, /hides its exit status with `\| tail`/],
  [{ measure: "grep -c TODO a || true" }, /hides its exit status with `\|\| true`/],
  [{ measure: "lint 2>&1 | grep error | wc -l" }, /hides/],
  [{ measure: "lint | grep error || test $? = 1", count: "." }, /hides/],
  [{ measure: "lint --json | jq '.[] | .rule'", count: "." }, /hides its exit status with `\| jq`/],
  [{ measure: "pytest -q; echo done", count: "^FAILED" }, /hides its exit status with `; echo done`/],
  [{ measure: "sh -c 'pytest -q | tail'", count: "^FAILED" }, /hides its exit status with `\| tail`/],
  [{ measure: "pytest -q || /bin/true", count: "^FAILED" }, /hides its exit status with `\|\| true`/],
  [{ measure: "npx tsc --noEmit", count: "error TS" }, /syntax error.*`invalid: tsc`/],
  [{ measure: "cargo clippy", count: "^warning", invalid: "clippy" }, /--cap-lints warn/],
  [{ measure: "npx tsc --noEmit", count: "error TS", invalid: "tsc" }],
  [{ check: "npx tsc --noEmit" }],
  [{ measure: "./bench | tail -1" }],
  [{ measure: "grep -r TODO src || test $? = 1", count: "TODO" }],
])("warns of %j: %s", (criterion, warning = undefined) => {
  const warnings = missionWarnings(
    "/nowhere",
    { criteria: [{ id: "a", ...criterion }], protect: [] },
    { pins: {}, unmatched: [] },
  );
  expect(warnings).toEqual(warning ? [expect.stringMatching(warning)] : []);
});

it("pins a file as a whole, wherever its line ends fall among the chunks", () => {
  const path = join(scratch(), "file");
  for (const lead of [0, 2 ** 20 - 3, 2 ** 20 - 2, 2 ** 20 - 1]) {
    const text = `${"x".repeat(lead)}\r\r\n\r\na\r`;
    writeFileSync(path, text);
    expect(pinOfFile(path)).toBe(createHash("sha256").update(text.replaceAll("\r\n", "\n")).digest("hex"));
  }
});

it("writes any text into a mission file as text", () => {
  const pieces = [
    "\n",
    "\r",
    " ",
    "\u00a0",
    "\t",
    "target: >= 5",
    "```",
    "- ",
    "#",
    ": ",
    "{",
    "'",
    '"',
    "\\",
    "!",
    "*a",
    "yes",
    "1",
    "null",
    "\u2028",
    "\u0085",
    "\u001b",
    "é",
    "🧭",
    "---",
  ];
  const text = fc
    .array(fc.constantFrom(...pieces), { minLength: 1 })
    .map((parts) => parts.join(""))
    .filter((one) => /\S/.test(one));
  const property = fc.property(text, (words) => {
    const criteria = [{ id: "a", title: words, judge: words }];
    const mission = {
      version: 2,
      mission: words,
      criteria,
      constraints: [words],
      protect: [{ path: `a${words}`, allowNew: true }],
      commit: true,
    };
    expect(parseMissionFile(missionText(mission)).written).toEqual(mission);
  });
  fc.assert(property, { seed: 1, numRuns: 60, examples: [['\n"'], ["{target: >= 5\n"], ["a\ntarget: >= 5"]] });
});
