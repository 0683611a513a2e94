import { describe, expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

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
  const oneSprint = (agent, files, sprints = 1) =>
    project({
      mission: { criteria, agent, rollback: true, budget: { sprints } },
      files: { kept: "ok\n", goal: "no\n", settings: "default\n", ...files },
    });
  const withSecrets = (ignored) => ({
    ".gitignore": ignored,
    "cfg/a": "a\n",
    "cfg/db.local": "SECRET\n",
    "cfg/keys/one": "SECRET\n",
  });
  const BY_PATH = "/cfg/db.local\n/cfg/keys/\n";

  it.each([
    ["out from under their rules", BY_PATH, "git mv cfg config"],
    ["and their rules", BY_PATH, "git mv cfg config; sed s/cfg/config/ .gitignore > rules; mv rules .gitignore"],
    ["under rules that match anywhere", "*.local\nkeys/\n", "git mv cfg config"],
    ["and staged them", BY_PATH, "git mv cfg config; git add -A"],
    ["to new names", BY_PATH, "mv cfg/db.local db.env; mv cfg/keys config"],
    ["into a folder that was a file", "*.local\nkeys/\n", "rm settings; git mv cfg settings"],
    ["and left a file in their folder's place", BY_PATH, "git mv cfg config; echo x > cfg"],
  ])("go back, uncommitted, when a sprint that is rolled back has moved them %s", (_, ignored, work) => {
    const repo = oneSprint(`echo bad > kept; ${work}`, withSecrets(ignored));
    repo.mission("run");
    expect(repo.events("sprint.closed")[0].data.findings).toEqual([{ kind: "regressed", criteria: ["kept"] }]);
    expect(["cfg/db.local", "cfg/keys/one"].map(repo.read)).toEqual(["SECRET\n", "SECRET\n"]);
    expect([repo.has("config"), repo.git("log", "--oneline", "-SSECRET")]).toEqual([false, ""]);
  });

  it("stay where a good sprint moved them, uncommitted, through a later rollback", () => {
    const agent = "if test -d cfg; then git mv cfg config; else echo bad > kept; fi";
    const repo = oneSprint(agent, withSecrets(BY_PATH), 2);
    repo.mission("run");
    expect(repo.outcomes()).toEqual(["done", "failed"]);
    expect(["config/db.local", "config/keys/one"].map(repo.read)).toEqual(["SECRET\n", "SECRET\n"]);
    expect([repo.has("cfg"), repo.git("log", "--oneline", "-SSECRET")]).toEqual([false, ""]);
  });

  it("are named when git stops ignoring them, and a later run neither refuses nor commits them", () => {
    const agent = "if test -d cfg; then git mv cfg config; else echo yes > goal; fi";
    const repo = oneSprint(agent, withSecrets(BY_PATH));
    const named = /in\sno\scommit[^:]*:\sconfig\/db\.local,\sconfig\/keys\/one\./;
    expect(repo.mission("run")).toMatchObject({ status: 2, stderr: expect.stringMatching(named) });
    repo.mission("approve");
    expect(repo.mission("run")).toMatchObject({ status: 0, stderr: expect.stringMatching(named) });
    expect(repo.events("sprint.closed").map(({ data }) => data.findings)).toEqual([
      [{ kind: "left-out", files: ["config/db.local", "config/keys/one"] }],
      undefined,
    ]);
    expect(repo.git("log", "--oneline", "-SSECRET")).toBe("");
  });

  it.each([
    [
      "they took the place of one that was moved",
      "git mv cfg config; mkdir cfg; echo other > cfg/db.local",
      "cfg/db.local",
      "other\n",
    ],
    [
      "their folder was a file",
      "rm settings; mkdir settings; echo new > settings/b.local",
      "settings/b.local",
      "new\n",
    ],
  ])("are saved by a rollback if %s", (_, work, path, content) => {
    const repo = oneSprint(`echo bad > kept; ${work}; touch settings/a || true`, withSecrets("*.local\nkeys/\n"));
    repo.mission("run");
    const [{ data }] = repo.events("sprint.closed");
    expect(data.findings).toContainEqual({
      kind: "set-aside",
      files: [path],
      saved: `.mission/local/saved/${data.sprint}`,
    });
    expect(repo.read(`.mission/local/saved/${data.sprint}/${path}`)).toBe(content);
    expect(repo.read("cfg/db.local")).toBe("SECRET\n");
  });

  it("are not mistaken for a new file of the same name", () => {
    const repo = oneSprint("rm cfg/db.local; echo new > db.local", withSecrets(BY_PATH));
    repo.mission("run");
    expect(repo.git("ls-files", "db.local")).toBe("db.local");
  });

  it.each([
    ["made a file into a folder", "rm settings; mkdir settings; echo x > settings/a"],
    ["made a folder into a file", "rm -r cfg; echo x > cfg"],
    ["added a name that is not UTF-8", `echo x > "$(printf 'caf\\351')"; git add -A`],
  ])("are no obstacle to rolling back a sprint that %s", (_, work) => {
    const repo = oneSprint(`echo bad > kept; ${work}`, { "cfg/a": "a\n" });
    const before = repo.git("rev-parse", "HEAD");
    repo.mission("run");
    expect(repo.outcomes()).toEqual(["failed"]);
    expect([repo.git("diff", before, "--", ":!.mission"), repo.git("status", "--short")]).toEqual(["", ""]);
  });

  it("are set aside by a rollback, never committed, when only the sprint's own rules ignored them", () => {
    const repo = oneSprint(
      "mkdir out; touch out/flag .env; echo flag > out/.gitignore; printf 'out\\n.env\\n' > .gitignore",
    );
    repo.mission("run");
    const [{ data }] = repo.events("sprint.closed");
    const saved = `.mission/local/saved/${data.sprint}`;
    expect(data.findings).toEqual([
      { kind: "regressed", criteria: ["kept"] },
      { kind: "set-aside", files: [".env", "out/.gitignore", "out/flag"], saved },
    ]);
    expect(repo.git("log", "--format=", "--name-only")).not.toMatch(/\.env|out\//);
    expect([".env", "out"].map(repo.has)).toEqual([false, false]);
    expect(repo.has(`${saved}/.env`)).toBe(true);
  });

  it("keep a person's edits through a rollback", () => {
    const repo = oneSprint("echo bad > kept", { unwanted: "x\n" });
    repo.git("update-index", "--assume-unchanged", "settings", "unwanted");
    repo.sh("echo mine > settings; rm unwanted");
    repo.mission("run");
    expect([repo.read("kept"), repo.read("settings"), repo.has("unwanted")]).toEqual(["ok\n", "mine\n", false]);
  });

  it.each([
    ["leaves it alone", "true"],
    ["stops tracking it", "git rm -q --cached vendor"],
    ["commits in it", "git -C vendor commit -q --allow-empty -m Mine"],
  ])("keep a person's edits in a submodule through the rollback of a sprint that %s", (_, work) => {
    const repo = oneSprint(`echo bad > kept; ${work}`);
    const library = project({ files: { lib: "1\n" } });
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", library.root, "vendor");
    repo.sh("git commit -qm Vendor; git config submodule.recurse true; echo mine > vendor/lib");
    repo.mission("run");
    expect(["kept", "vendor/lib"].map(repo.read)).toEqual(["ok\n", "mine\n"]);
  });

  it.each([
    ["a person", "--skip-worktree", "--no-assume-unchanged"],
    ["the agent", "--no-skip-worktree", "--assume-unchanged"],
  ])("are owned up to when a rollback can't revert them, since %s told git to overlook them", (_, persons, agents) => {
    const repo = oneSprint(`echo bad > kept; git update-index ${agents} kept`);
    repo.git("update-index", persons, "kept");
    repo.mission("run");
    expect(repo.events("sprint.closed")[0].data.findings.map(({ kind }) => kind)).toContain("not-reverted");
  });

  it("stand in the way of DONE, if the commits lack the sprint's changes to them", () => {
    const repo = oneSprint("echo yes > goal");
    repo.git("update-index", "--assume-unchanged", "goal", "settings");
    expect(repo.json("run")).toMatchObject({
      status: 2,
      step: { cause: "uncommitted", files: ["goal"], reason: expect.stringContaining("assume-unchanged") },
    });
  });
});
