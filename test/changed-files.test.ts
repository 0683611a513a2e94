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

describe("files that git doesn't show", () => {
  const criteria = [
    { id: "kept", check: "grep -q ok kept && test ! -e out/flag" },
    { id: "goal", check: "grep -q yes goal" },
  ];
  const oneSprint = (agent) =>
    project({
      mission: { criteria, agent, rollback: true, budget: { sprints: 1 } },
      files: { kept: "ok\n", goal: "no\n", settings: "default\n" },
    });

  it("are set aside by a rollback, never committed, when only the sprint's own rules ignored them", () => {
    const repo = oneSprint(
      "mkdir out; touch out/flag .env; echo flag > out/.gitignore; printf 'out\\n.env\\n' > .gitignore",
    );
    repo.mission("run");
    const [{ data }] = repo.events("sprint.closed");
    expect(data.note).toBe("Rolled back: it caused a regression in kept.");
    expect(repo.git("log", "--format=", "--name-only")).not.toMatch(/\.env|out\//);
    expect([".env", "out/flag"].map(repo.has)).toEqual([false, false]);
    expect(repo.has(`.mission/local/sprints/${data.sprint}/uncovered/.env`)).toBe(true);
  });

  it("keep a person's edits through a rollback", () => {
    const repo = oneSprint("echo bad > kept");
    repo.git("update-index", "--assume-unchanged", "settings");
    repo.write("settings", "mine\n");
    repo.mission("run");
    expect(["kept", "settings"].map(repo.read)).toEqual(["ok\n", "mine\n"]);
  });

  it("are owned up to when a rollback can't revert them", () => {
    const repo = oneSprint("echo bad > kept");
    repo.git("update-index", "--skip-worktree", "kept");
    repo.mission("run");
    expect(repo.events("sprint.closed")[0].data.note).toContain("Some changes remain");
  });

  it("are named at the end of a run, if the commits lack their changes", () => {
    const repo = oneSprint("echo yes > goal");
    repo.git("update-index", "--assume-unchanged", "goal", "settings");
    expect(repo.mission("run")).toMatchObject({ status: 0, stderr: expect.stringMatching(/skip-worktree:\sgoal\./) });
  });
});
