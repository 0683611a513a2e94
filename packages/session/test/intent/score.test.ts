// The journals here are model-written for these tests. None comes from a real session.
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { COMPLETIONS } from "../../src/intent/journal.ts";
import { scoreContract } from "../../src/intent/score.ts";

const PLAN = { task_id: "flaky-login-test", category: "code", target: null };
const SHIPPED = { hashes: ["a".repeat(40)], paths: ["src/login.ts"] };
const NOTHING = { hashes: [], paths: [] };
const score = (journal, commits = SHIPPED, plan = PLAN) => scoreContract(plan, { journal, commits });
const productive = (story) => score(`Outcome: productive\n\n${story}\n`);

describe("an outcome", () => {
  const SPELLINGS = [
    (word) => `**Outcome**: ${word} — see below`,
    (word) => `**Outcome:** ${word.toUpperCase()}`,
    (word) => `outcome: ${word}`,
    (word) => `- __Outcome__ : _${word}_.`,
    (word) => `> 1. Outcome - ${word}`,
    (word) => `## Outcome\n\n${word}`,
    (word) => `## ✅ Outcome\n- **${word}**`,
    (word) => `### Outcome: ${word}`,
    (word) => `Outcome\n-------\n${word}`,
    (word) => `**Outcome**\n${word}`,
    (word) => `Outcome:\n  ${word}`,
    (word) => `---\ndate: 2027-01-04\noutcome: "${word}"\n---`,
    (word) => `---\noutcome: >-\n  ${word}\n---`,
    (word) => `+++\noutcome = '${word}'\n+++`,
    (word) => `| Field | Value |\n|---|---|\n| Outcome | ${word} |`,
    (word) => `| Category | Outcome |\n|---|---|\n| code | ${word} |`,
    (word) => `| **Outcome** | Took |\n|:--|--:|\n| ${word} | 1h |`,
    (word) => `outcome:: ${word}`,
    (word) => `\uFEFFOutcome：\u00a0\`${word}\``,
    (word) => `Tier: 2 | Outcome: ${word} | Took: 1h`,
    (word) => `All told. Outcome: ${word}`,
    (word) => `Status: in progress\nOutcome: ${word}`,
    (word) => `Outcome: productive | partial | blocked\n\nResult: ${word}`,
    (word) => `Outcome: ${word}\n\n\`\`\`\noutcome: failed\n\`\`\``,
  ];

  it.each([
    ["completed_full", 1, ["productive", "Completed", "completed_full", "productive, though blocked at first"]],
    ["completed_partial", 0.75, ["partial", "partially completed", "completed_partial", "not completed"]],
    ["blocked", 0.6, ["Blocked", "blocked, so nothing was completed"]],
    ["noop", 0.3, ["noop", "no-op", "No op", "no‑op", "unproductive", "not productive"]],
  ])("of %s gets one grade in every spelling", (state, grade, words) => {
    for (const word of words)
      for (const spell of SPELLINGS)
        for (const end of ["\n", "\r\n", "\r"]) {
          const journal = `${spell(word)}\n\nCategory: code\n\nWorked on flaky-login-test.\n`.replaceAll("\n", end);
          expect(score(journal), JSON.stringify(journal)).toMatchObject({ state, grade });
        }
  });

  it.each([
    [
      "blocked",
      ["cannot be completed", "unable to get it done", "not a success", "no success", "not really successful"],
    ],
    [
      "completed_partial",
      ["not very productive", "far from done", "to be completed", "hasn’t in any way been finished"],
    ],
    ["completed_full", ["no blockers, completed", "not easy but done", "No surprises — shipped", "done, not deployed"]],
  ])("is %s by the negators ahead of it in its clause", (state, phrases) => {
    for (const phrase of phrases) expect(score(`Outcome: ${phrase}`).state, phrase).toBe(state);
  });

  it("that is missing earns less than an honest partial, and each dimension says what it lacked", () => {
    const { grade, dimensions } = score("Lorem ipsum dolor sit amet.");
    expect(grade).toBeLessThan(score("Outcome: partial").grade);
    const lacking = Object.keys(dimensions).filter((name) => dimensions[name].evidence.startsWith("No evidence"));
    expect(lacking).toEqual(["task", "category", "completion"]);
  });

  it.each([undefined, "", " \r\n"])("has no grade without a journal: %j", (journal) => {
    expect(score(journal)).toMatchObject({ state: "no_journal", grade: null, deliverable_paths: ["src/login.ts"] });
  });
});

describe("the task", () => {
  it.each([
    [1, "Worked on `flaky-login-test`."],
    [1, "Fixed the Flaky Login Test."],
    [1, "The login tests are no longer flaky."],
    [1, "Task: flaky_login_test"],
    [1, "Switched from the docs to flaky-login-test."],
    [1, "Worked on flaky-login-test, then switched to the docs."],
    [1, "Fixed\nflaky-login-test instead of the docs."],
    [0, "Switched from flaky-login-test to the docs."],
    [0, "Pivoted away from\nflaky-login-test."],
    [0, "# flaky-login-test\n\nSwitched to the docs."],
    [0, "Switched to the docs because flaky-login-test was blocked."],
    [0, "Wrote the docs instead of flaky-login-test."],
    [0, "Wrote the docs instead of working on flaky-login-test."],
    [0, "Pivoted from fixing flaky-login-test to the docs."],
    [0, "Planned to work on flaky-login-test, but wrote the docs."],
    [1, "# Next.js login\n\nFixed flaky-login-test."],
    [1, "# Todo app\n\nFixed flaky-login-test."],
    [1, "Worked on flaky-login-test, which is still open."],
    [1, "Investigated flaky-login-test. Did not fix flaky-login-test."],
    [0, "Did not fix flaky-login-test."],
    [0, "Wrote the docs but haven't fixed flaky-login-test."],
    [0, "flaky-login-test is still open."],
    [0, "Wrote the docs, and flaky-login-test remains unresolved."],
    [0, "Didn't touch flaky-login-test."],
    [0, "Wrote the docs. flaky-login-test was deferred."],
    [0, "Wrote the docs.\n\nNext: flaky-login-test"],
    [0, "Wrote the docs.\n\n## Next steps\n\n- flaky-login-test"],
    [0, "Worked on flaky-login-test-2."],
    [0, "Fixed the flaky signup test."],
  ])("scores %i for %j", (expected, story) => {
    expect(productive(story).dimensions.task.score).toBe(expected);
  });

  it("is matched as text, whatever characters it has", () => {
    const taskScore = (task_id, story) => score(story, SHIPPED, { ...PLAN, task_id }).dimensions.task.score;
    expect(taskScore("c++ (.*", "Fixed c++ (.*")).toBe(1);
    expect(taskScore("#12", "Fixed #123")).toBe(0);
    expect(taskScore("修复登录", "完成了修复登录的工作")).toBe(1);
  });
});

it.each([
  ["docs", "Documentation", 1],
  ["content", "`docs` (the README)", 1],
  ["code", "Bug-fix", 1],
  ["bugfix", "feature", 1],
  ["Research", "research.", 1],
  ["ｃｏｄｅ", "code", 1],
  ["code", "docs", 0],
])("the category %s against %s scores %i", (category, stated, expected) => {
  expect(score(`**Category**: ${stated}`, SHIPPED, { ...PLAN, category }).dimensions.category.score).toBe(expected);
});

describe("the route", () => {
  it.each([
    [1, "No pivot was needed. I never switched to anything else."],
    [1, "Pivot: none"],
    [1, "Removed the abandoned branch."],
    [0.8, "Switched to the docs because CI is down."],
    [0.8, "Pivoted to content work per diversity signal"],
    [0.8, "Switched to the docs at Ada's request."],
    [0.8, "Pivoted to the docs after the build failed."],
    [0.8, "Switched to the docs, following the selector's diversity warning."],
    [0.8, "Switched to the docs after finding that the bug was already fixed."],
    [0.8, "Pivoted to the docs as CI was red."],
    [0.8, "Pivoted to content work for diversity."],
    [0.55, "Switched to working on the request parser."],
    [0.55, "Switched to the given task."],
    [0.55, "Switched to per-user limits."],
    [0.8, "Pivoted from it, blocked by a missing key."],
    [0.8, "Switched\nto the docs,\nbecause CI is down."],
    [0.8, "It was blocked by CI. Switched to the docs."],
    [0.8, "- Switched to the docs\n- Reason: CI is down"],
    [0.8, "Gave up on it because CI is down. Switched to the docs."],
    [0.8, "## Summary\nSwitched to the docs because CI is down.\n## Details\nSwitched to the docs because CI is down."],
    [0.8, "Summary: pivoted to docs.\n\nDetails: I switched from the test to the API docs, because CI is down."],
    [0.55, "Pivoted from it and switched to the docs."],
    [0.55, "Switched to the docs. Fixed a typo because it was ugly."],
    [0.44, "Switched to the docs because CI is down, then switched to the linter."],
    [0.303, "Switched to the docs. Switched to the linter."],
    [0.303, "Switched to the docs and later pivoted to the linter."],
  ])("scores %d for %j", (expected, story) => {
    expect(productive(story).dimensions.route.score).toBe(expected);
  });

  it.each(["Category: code", "Category: docs", ""])("grades a pivot that shipped from 0.6 to 0.8: %j", (category) => {
    for (const start of ["", "Worked on flaky-login-test. "]) {
      const story = `${category}\n\n${start}Switched from flaky-login-test to the docs`;
      const { grade } = productive(`${story} because CI is down.`);
      expect(grade).toBeGreaterThanOrEqual(0.6);
      expect(grade).toBeLessThanOrEqual(0.8);
      expect(productive(`${story}.`).grade).toBeLessThanOrEqual(grade - 0.15);
    }
  });
});

it("takes commits from git and not from the journal", () => {
  expect(
    score("Outcome: productive\nFixed flaky-login-test in commit abc1234.", NOTHING).dimensions.commits.score,
  ).toBe(0);
});

it("never gives better evidence a lower grade", () => {
  // Each list runs from worst to best.
  const LEVELS = {
    task: ["Skipped flaky-login-test.", "flaky-login-test", "Worked on flaky-login-test."],
    category: ["Category: docs", "", "Category: code"],
    outcome: ["Outcome: noop", "Outcome: blocked", "Outcome: partial", "Outcome: productive"],
    first: ["Switched to the docs.", "Switched to the docs because CI is down.", ""],
    second: ["Pivoted to the linter.", "Pivoted to the linter, blocked by a key.", ""],
    commits: [NOTHING, undefined, SHIPPED],
  };
  const names = Object.keys(LEVELS);
  const levels = fc.tuple(...names.map((name) => fc.nat(LEVELS[name].length - 1)));
  const plans = fc.record({
    task_id: fc.constantFrom(PLAN.task_id, null),
    category: fc.constantFrom("code", null),
    target: fc.constant(null),
  });
  const gradeAt = (chosen, plan, isKnown) => {
    const parts = names.map((name, index) => LEVELS[name][chosen[index]]);
    const known = isKnown ? { completion: COMPLETIONS[chosen[2]], evidence: "", change: "" } : undefined;
    return scoreContract(plan, { journal: parts.slice(0, -1).join("\n\n"), commits: parts.at(-1), known }).grade;
  };
  fc.assert(
    fc.property(levels, levels, plans, fc.boolean(), (one, other, plan, isKnown) => {
      const better = one.map((level, index) => Math.max(level, other[index]));
      const [low, high] = [gradeAt(one, plan, isKnown), gradeAt(better, plan, isKnown)];
      expect(high).toBeGreaterThanOrEqual(low);
      expect(low >= 0 && high <= 1).toBe(true);
    }),
    { seed: 5, numRuns: 1500 },
  );
});
