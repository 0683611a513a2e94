import { describe, expect, it } from "vitest";
import { project } from "./support/project.ts";

const failingAgent = (work) => ({
  criteria: [{ id: "made", check: "false" }],
  agent: `${work}; exit 1`,
  budget: { sprints: 1 },
  policy: { maxAborted: 1 },
});

describe("an agent that exits with an error", () => {
  it.each([
    ["edits a file", "echo 2 > code", "failed"],
    ["adds a file", "touch new", "failed"],
    ["commits its own edit", "echo 2 > code; git commit -qam Mine", "failed"],
    ["commits nothing", "git commit -q --allow-empty -m Mine", "aborted"],
    ["only leaves a log and an ignored file", "touch agent.log built", "aborted"],
  ])("and %s", (_, work, outcome) => {
    const repo = project({ mission: failingAgent(work), files: { code: "1\n", ".gitignore": "built\n" } });
    repo.mission("run");
    expect(repo.outcomes()).toEqual([outcome]);
  });
});

it("commits the ledger without what a check has staged", () => {
  const mission = { criteria: [{ id: "made", check: "echo 1 > staged; git add staged; false" }], agent: "true" };
  const repo = project({ mission: { ...mission, budget: { sprints: 1 } } });
  repo.mission("run");
  const withLedger = repo.git("log", "--format=", "--name-only", "--full-diff", "--", ".mission/ledger.jsonl");
  expect(new Set(withLedger.split("\n"))).toEqual(new Set([".mission/.gitattributes", ".mission/ledger.jsonl"]));
  expect(repo.git("ls-files")).toContain("staged");
});
