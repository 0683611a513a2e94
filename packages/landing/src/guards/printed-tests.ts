// Reads a run's tests from what the runner printed, for those that write no JUnit report. Some name every test. Most
// name only those that fail, and count the rest: a test that is only counted has the empty id.

import { plain } from "@mission-ledger/core/plain";
import type { TestList } from "@mission-ledger/measure/test-list";
import { isCutInTheMiddle } from "@mission-ledger/system/output";

type Outcome = "passed" | "failed" | "skipped";

/** With a line for each test. */
const EVERY_TEST = [
  // cargo. A doc test's name has its line, which moves.
  /^test (?<name>.+?)(?: \(line \d+\))?(?: - [\w ]+)? \.\.\. (?<outcome>ok|FAILED|ignored)/gm,
  /^[ \t]*--- (?<outcome>PASS|FAIL|SKIP): (?<name>\S+)/gm,
  /^[ \t]*(?<outcome>ok|not ok) \d+ (?:- )?(?<name>.*?)(?: # (?<directive>SKIP|TODO|skip|todo)\b.*)?$/gm,
];
const FAILING_TEST = [
  /^(?:FAILED|ERROR) (\S+\.py\S*)/gm,
  /^(?:FAIL|ERROR): (\S+ \(.*\))/gm,
  /^[ \t]*FAIL +(.+ (?:>|\[) .+)/gm,
  /^[ \t]*● (?!Console)(.+)/gm,
  /^[ \t]*(?:✖|✘|\(fail\)) (?!failing tests|\d+ problem)(.+?)(?: [([][\d.]+m?s[)\]])?$/gm,
  /^rspec \S+ # (.+)/gm,
  /^[ \t]*--- FAIL: (\S+)/gm,
  /^ {2}\d+\) (.+(?:\n {6,}\S.*)*?):$/gm,
];
/** The lines that sum a run up. */
const SUMMARY = new RegExp(
  [
    String.raw`^[= ]*(?:\d+ [a-z ]+, )*\d+ [a-z ]+ in [\d.]+s.*`,
    String.raw`^[ \t]*Tests:? +\d+.*`,
    String.raw`^[ \t]*\d+ (?:tests? )?(?:pass(?:ed|ing)?|fail(?:ed|ing)?|pending|skip(?:ped)?|todo)(?: \(.*\))?$`,
    String.raw`^[#ℹ] (?:pass|fail|skipped|todo) +\d+$`,
    String.raw`^Ran \d+ tests?(?= in)|^(?:OK|FAILED) \(.*\)$`,
    String.raw`^\d+ (?:examples?|runs|tests?), .*failures?.*`,
    String.raw`^(?:\[\w+\] )?Tests run: \d+.*Skipped: \d+$`,
    "^(?:Passed|Failed)! +- .*",
    String.raw`^[ \t]*Summary \[.*\] .*`,
    "^test result: .*",
  ].join("|"),
  "gm",
);
const COUNT =
  /(?<![\w.])(\d+) (?:tests? (?=pass|fail|skip))?([a-z]+)|([a-z]+(?: failures)?)(?:: *|=|(?<=^[#ℹ] \w+) +)(\d+)(?![\d.]| [a-z])/gi;
const WORDS: [Outcome | "total", RegExp][] = [
  ["passed", /^(?:ok|pass)/i],
  ["failed", /^(?:not ok|fail|error)/i],
  ["skipped", /^(?:skip|pending|ignored|todo|xfailed|expected|incomplete)/i],
  ["total", /^(?:tests?|runs?|examples?)$/i],
];
const WOULD_NOT_LOAD =
  /^[^\s:]+\.(?:py|[cm]?[jt]sx?)$| \[ \S+ \]$|Test suite failed to run|_FailedTest|\[(?:build|setup) failed\]/;

/** Undefined if the output says nothing of tests. `isWhole` if it accounts for those that passed too. */
export function printedTests(output: string): (TestList & { isWhole: boolean }) | undefined {
  const text = plain(output);
  const isCutShort = isCutInTheMiddle(text);
  const counts = countsIn(text);
  const named = isCutShort ? undefined : everyTestIn(text);
  const failing = FAILING_TEST.flatMap((pattern) => Array.from(text.matchAll(pattern), ([, name = ""]) => name));
  const unbuilt = text.match(/^FAIL\s+\S+ \[(?:build|setup) failed\]/gm) ?? [];
  if (!named && !counts && failing.length + unbuilt.length === 0) return undefined;
  const unnamed = (count = 0): string[] => Array.from({ length: Math.min(count, 1e6) }, () => "");
  const list = named ?? {
    passed: unnamed(counts?.passed),
    failed: failing.length > 0 ? [...new Set(failing)] : unnamed(counts?.failed),
    skipped: unnamed(counts?.skipped),
  };
  const failed = [...list.failed, ...unbuilt];
  const isWhole = !isCutShort && (named ?? counts) !== undefined;
  return { ...list, failed, unloaded: failed.filter((id) => WOULD_NOT_LOAD.test(id)), isWhole };
}

function everyTestIn(text: string): Record<Outcome, string[]> | undefined {
  // Without -v, go names only those that fail.
  const patterns = EVERY_TEST.filter((_, index) => index !== 1 || /^=== RUN /m.test(text));
  const list: Record<Outcome, string[]> = { passed: [], failed: [], skipped: [] };
  const matches = patterns.flatMap((pattern) => [...text.matchAll(pattern)]);
  for (const { groups: { name = "", outcome = "", directive } = {} } of matches) {
    const meaning = meaningOf(directive ?? outcome);
    if (meaning !== undefined && meaning !== "total") list[meaning].push(name);
  }
  return matches.length > 0 ? list : undefined;
}

function countsIn(text: string): Record<Outcome, number> | undefined {
  const lines = text.match(SUMMARY);
  if (!lines) return undefined;
  const counts = { passed: 0, failed: 0, skipped: 0, total: 0 };
  for (const [, count, word, label, value] of lines.flatMap((line) => [...line.matchAll(COUNT)])) {
    const meaning = meaningOf(word ?? label ?? "");
    if (meaning) counts[meaning] += Number(count ?? value);
  }
  return { ...counts, passed: counts.passed || Math.max(0, counts.total - counts.failed - counts.skipped) };
}

function meaningOf(word: string): Outcome | "total" | undefined {
  return WORDS.find(([, pattern]) => pattern.test(word))?.[0];
}
