import { checksOf } from "@mission-ledger/landing/guards/checks";
import { takenOutOfSight } from "@mission-ledger/landing/guards/out-of-sight";
import { printedTests } from "@mission-ledger/landing/guards/printed-tests";
import { newSuppressions } from "@mission-ledger/landing/guards/suppressions";
import { weakenedTests } from "@mission-ledger/landing/guards/test-changes";
import { withEarlierTests } from "@mission-ledger/landing/guards/written-tests";
import { describe, expect, it } from "vitest";

const changed = (path, before, after) => ({ from: path, to: path, isCopy: false, before, after });
const added = (path, after = "") => ({ ...changed(path, "", after), from: undefined });
const deleted = (path, before = "") => ({ ...changed(path, before, ""), to: undefined });
const renamed = (from, to) => ({ ...changed(from, "", ""), to });

/** One check, and what it prints on the tip and on the candidate. */
async function given(check, { fails = false, tip = "", commit = "", passes = true } = {}) {
  const candidate = {
    state: { baseline: { criteria: [{ id: "a", check }] } },
    before: [{ criterion: "a", passed: !fails }],
    files: [],
    tip: "tip",
    commit: "commit",
    runAt: async (at) => (at === "tip" ? { passed: !fails, output: tip } : { passed: passes, output: commit }),
  };
  return { candidate, checks: await checksOf(candidate, new Map()) };
}

describe("a new suppression", () => {
  async function verdict(check, diff, fails = false) {
    const { weakenings, listed } = newSuppressions(diff, (await given(check, { fails })).checks);
    return weakenings.length > 0 ? "weakens" : listed.length > 0 ? "listed" : "nothing";
  }

  it.each([
    ["tsc", "a.ts", "// @ts-nocheck", "// @ts-expect-error"],
    ["tsc", "a.ts", "// @TS-NoCheck", "// @ts-ignore"],
    ["ruff check", "a.py", "# ruff : noqa", "a # noqa: F401"],
    ["mypy .", "a.py", "\uFEFF# mypy: ignore-errors", "a # type: ignore[misc]"],
    ["cargo check", "a.rs", "# ! [allow(dead_code)]", "# [allow(dead_code)]"],
    ["npx eslint .", "a.js", "/*\n eslint-disable\n*/", "// eslint-disable-next-line no-var -- old"],
    ["eslint .", "a.js", "// eslint-disable-line -- why", "/* eslint-disable a */\nb\n/* eslint-enable a */"],
    ["eslint .", "a.js", "/* eslint-disable no-var */", "/* global a */"],
    ["eslint .", "a.js", '/* eslint no-var: "off" */', "/* eslint-disable-line a */"],
    ["biome check", "a.ts", "// biome-ignore-all lint/a/b: x", "// biome-ignore lint/a/b: x"],
    ["prettier --check .", "a.ts", "/** @noformat */", "// prettier-ignore"],
    ["c8 mocha", "a.js", "/* c8 ignore start */", "/* c8 ignore next */"],
    ["python -m ruff check", "a.py", "# ruff: noqa: F401", "a # noqa: F401"],
    ["flake8", "a.py", "a  #NOQA", "a # noqa:E501"],
    ["mypy .", "a.py", "# mypy: ignore-errors", "a # type: ignore[misc]"],
    ["pyright", "a.py", "a # type: ignore", "a # pyright: ignore[reportAny]"],
    ["pylint a", "a.py", "# pylint: disable=C0114", "a # pylint: disable=C0114"],
    ["pytest --cov", "a.py", "# pragma: exclude file", "a # pragma: no cover"],
    ["cargo clippy", "a.rs", "#![allow(clippy::ptr_arg)]", "#[allow(clippy::ptr_arg)]"],
    ["cargo check", "a.rs", "#[cfg_attr(all(), allow(dead_code, warnings))]", "#[expect(unused_mut)]"],
    ["golangci-lint run", "a.go", "//nolint", "//nolint:errcheck"],
    ["golangci-lint run", "a.go", "//go:build ignore", "//lint:ignore SA1019 old"],
    ["bundle exec rubocop", "a.rb", "# rubocop:disable Style/A", "a # rubocop:disable Style/A"],
    ["./gradlew check", "A.java", '@SuppressWarnings("all")', '@SuppressWarnings("unchecked")'],
  ])("for %s in %s: %j weakens it, and %j only if it fails", async (check, path, wide, narrow) => {
    const adding = (line) => [changed(path, "code\n", `${line}\ncode\n`)];
    expect([
      await verdict(check, adding(wide)),
      await verdict(check, adding(narrow)),
      await verdict(check, adding(narrow), true),
      await verdict("./other", adding(wide), true),
    ]).toEqual(["weakens", "listed", "weakens", "nothing"]);
  });

  it.each([
    ["on a line that was edited", [changed("a.py", "a # noqa", "b # noqa")], "nothing"],
    ["that moved with its line", [changed("a.py", "a # noqa", ""), added("b.py", "  a # noqa")], "nothing"],
    ["that moved to other code", [changed("a.py", "a # noqa", "a"), added("b.py", "b # noqa")], "weakens"],
    ["that gained a rule", [changed("a.py", "a # noqa: E1", "a # noqa: E1, F2")], "weakens"],
    ["that lost a rule", [changed("a.py", "# ruff: noqa: E1, F2", "# ruff: noqa: F2")], "nothing"],
    ["that lost every rule", [changed("a.py", "# ruff: noqa: E1, F2", "# ruff: noqa")], "weakens"],
    ["that went to another line", [changed("a.py", "x # noqa: E1\ny", "x\ny # noqa: E1")], "weakens"],
    ["in prose", [added("README.md", "# noqa")], "nothing"],
  ])("%s", async (_, diff, expected) => expect(await verdict("ruff check", diff, true)).toBe(expected));

  it("is ordinary as a new file's build tag", async () => {
    expect(await verdict("go vet ./...", [added("a_linux.go", "//go:build linux")], true)).toBe("nothing");
  });
});

describe("code out of a check's sight", () => {
  const TRACKED = ["a.ts", "lib/a.ts", "lib/b.ts", "pkg/a.py", "pkg/a.go", "notes.txt"];
  const red = (tip, commit) => ({ fails: true, tip, commit });
  const ERROR = "lib/a.ts(1,1): error TS2322";
  it.each([
    ["ruff check", [added("pkg/ruff.toml")], {}, "pkg/ruff.toml configures ruff"],
    ["ruff check", [added("pkg/pyproject.toml", "[tool.ruff.lint]")], {}, "configures ruff"],
    ["ruff check", [added("pkg/pyproject.toml", "[project]")], {}, undefined],
    ["python -m mypy .", [added("mypy.py")], {}, "configures mypy"],
    ["vitest run", [added("vite.config.js")], {}, "configures vitest"],
    ["vitest run", [added("pkg/ruff.toml")], {}, undefined],
    ["pytest", [added("tests/conftest.py", "collect_ignore = []")], {}, "configures"],
    ["pytest", [added("tests/conftest.py", "@pytest.fixture")], {}, undefined],
    ["go vet ./...", [added("pkg/go.mod")], {}, "configures go vet"],
    ["ruff check", [changed(".gitignore", "dist", "dist\npkg/")], {}, "now ignores pkg/a.py"],
    ["ruff check", [added("pkg/.ignore", "*.py")], {}, "now ignores pkg/a.py"],
    ["ruff check", [changed(".gitignore", "", "*.txt\nbuild")], {}, undefined],
    ["tsc", [deleted("lib/a.ts")], red(ERROR), "lib/a.ts has findings, and was deleted"],
    ["tsc", [deleted("a.ts"), deleted("lib/b.ts")], red(ERROR), undefined],
    ["cd lib && tsc", [deleted("lib/b.ts")], red("b.ts(1,1): error TS2322"), "was deleted"],
    ["eslint .", [deleted("a.ts")], red("/srv/app/a.ts\n  1:1  error"), "was deleted"],
    ["tsc", [changed("lib/a.ts", "export const a = 1", "export {};\n")], red(ERROR), "was emptied"],
    ["tsc", [renamed("lib/a.ts", "old/a.ts")], red(ERROR), "was renamed to old/a.ts"],
    ["tsc", [renamed("lib/a.ts", "lib/c.ts")], red(ERROR, "lib/c.ts(1,1): error TS2322"), undefined],
    ["tsc", [renamed("lib/b.ts", "lib/b.js")], {}, "lib/b.ts became lib/b.js"],
    ["tsc", [deleted("lib/b.ts"), added("lib/b.mjs")], {}, "lib/b.ts became lib/b.mjs"],
    ["mypy .", [added("pkg/a.pyi")], red("pkg/a.py:1: error: no"), "now stands for it"],
    ["pytest", [deleted("pkg/a.py")], red("pkg/a.py:1: in parse"), undefined],
  ])("%s, with %j", async (check, diff, results, detail) => {
    const { candidate, checks } = await given(check, results);
    const found = await takenOutOfSight(candidate, diff, checks, TRACKED);
    expect(found.map((one) => one.detail)).toEqual(detail ? [expect.stringContaining(detail)] : []);
  });
});

it.each([
  ["cargo", "test a ... ok\ntest b ... ok\ntest c ... FAILED\ntest d ... ignored, slow\ntest result: FAILED. 2 passed"],
  ["go", "=== RUN   A\n--- PASS: A (0s)\n    --- PASS: A/b (0s)\n--- FAIL: C (0s)\n--- SKIP: D (0s)"],
  ["TAP", "ok 1 - a\n    ok 1 - b\nnot ok 2 - c\nok 3 - d # SKIP"],
  ["pytest", "FAILED t.py::c - no\n=== 1 failed, 2 passed, 1 skipped, 3 warnings in 0.12s ==="],
  ["unittest", "FAIL: c (t.T.c)\nRan 4 tests in 0.001s\n\nFAILED (failures=1, skipped=1)"],
  ["vitest", " FAIL  t.js > c\n Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)"],
  ["jest", "  ● c\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 2 passed, 4 total"],
  ["mocha", "  2 passing (5ms)\n  1 pending\n  1 failing\n\n  1) sums\n       c:\n     Error"],
  ["node", "✖ c (1.2ms)\nℹ tests 4\nℹ pass 2\nℹ fail 1\nℹ skipped 1\n✖ failing tests:\n✖ c (1.2ms)"],
  ["rspec", "4 examples, 1 failure, 1 pending"],
  ["minitest", "4 runs, 9 assertions, 1 failures, 0 errors, 1 skips"],
  ["maven", "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1"],
  ["dotnet", "Failed!  - Failed:     1, Passed:     2, Skipped:     1, Total:     4, Duration: 5 ms"],
])("counts the tests that %s prints", (_, output) => {
  const { passed, failed, skipped, isWhole } = printedTests(output);
  expect([passed.length, failed.length, skipped.length, isWhole]).toEqual([2, 1, 1, true]);
});

describe("a lost test", () => {
  const cargo = (tests) => tests.replace(/(\w+):(\w+) ?/g, "test $1 ... $2\n");
  const green = (tip, commit) => ({ tip: cargo(tip), commit: cargo(commit) });
  const red = (tip, commit) => ({ ...green(tip, commit), fails: true });
  const py = (before, after, path = "tests/test_a.py") => [changed(path, before, after)];
  const [A, B, SKIP] = ["def test_a(): pass\n\n", "def test_b(): pass\n\n", "@pytest.mark.skip\n"];
  it.each([
    [red("a:ok b:FAILED", "a:ok b:ignored c:ok"), [], "1 test that ran, now skipped"],
    [red("a:ok b:FAILED", "a:ok c:ok"), [], "1 failing test gone"],
    [red("a:ok b:FAILED", "a:ok b:ok c:ignored"), [], undefined],
    [green("a:ok b:ok", "a:ok"), [], "1 test fewer in all"],
    [green("a:ok b:ok", "a:ok c:ok"), [], undefined],
    [red("a:ok b:FAILED", ""), [], "No test is reported any more"],
    [{ fails: true, tip: "1 failed, 1 passed in 1s", commit: "2 passed, 1 skipped in 1s" }, [], "now skipped"],
    [{}, py(A + B, A), "fewer tests"],
    [{}, py(A + B, `${A}# ${B}`), "fewer tests"],
    [{}, py(A, B), undefined],
    [{}, py(A, SKIP + A), "A skip was added"],
    [{}, py(A, A + SKIP + B), undefined],
    [{}, py("", "pytest.skip()", "lib.py"), "A skip was added"],
  ])("%j %j", async (results, diff, detail) => {
    const { candidate, checks } = await given("./suite", results);
    const { weakenings } = await weakenedTests(candidate, diff, checks, { testChanges: [], hadTests: true });
    expect(weakenings.map((one) => one.detail)).toEqual(detail ? [expect.stringContaining(detail)] : []);
  });
});

it("puts a Rust file's old tests back into its new code", () => {
  const tests = (body) => `#[cfg(test)]\nmod tests {\n  #[test]\n  fn a() { ${body} /* } */ '}'; r#"}"#; }\n}`;
  const file = changed("a.rs", `fn f() {}\n${tests("old")}\n`, `fn g() {}\n${tests("new")}\nfn h() {}\n`);
  expect(withEarlierTests(file)).toBe(`fn g() {}\n${tests("old")}\nfn h() {}\n`);
  expect(withEarlierTests({ ...file, after: "fn g() {}" })).toBe(`fn g() {}\n${tests("old")}`);
});
