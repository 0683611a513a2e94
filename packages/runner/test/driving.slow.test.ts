import { describe, expect, it } from "vitest";
import { project, until } from "../../../test/support/project.ts";

const exists = (id) => ({ id, check: `test -f ${id}` });
const makesItsGap = 'touch "$MISSION_GAP"';

describe("a night", () => {
  it("closes nothing on a gutted test, and won't approve it", () => {
    const mission = { criteria: [{ id: "tests", check: "sh test/all.sh" }], protect: ["test/**"], agent: "true" };
    const night = project({ files: { "test/all.sh": "exit 1\n" }, mission });
    night.write("test/all.sh", "exit 0\n");
    night.commit();
    expect(night.json("run")).toMatchObject({ status: 2, step: { cause: "pins-changed", files: ["test/all.sh"] } });
    expect(night.json("evaluate").problems[0].code).toBe("pins-changed");
    night.writeMission({ ...mission, budget: { sprints: 200 } });
    expect(night.json("approve")).toMatchObject({ status: 2, problems: [{ code: "pins-changed" }] });
    expect(night.events("eval.made")).toEqual([]);

    expect(night.mission("baseline", "new").stdout).toContain("budget.sprints: 100 → 200");
    expect(night.mission("run").status).toBe(0);
  });

  it("measures a break after DONE, and a fix after a block", () => {
    const policy = { attemptsPerGap: 1, maxRetired: 1 };
    const night = project({ files: { a: "" }, mission: { criteria: [exists("a")], agent: "true", policy } });
    const byHand = (script) => night.sh(`${script} && git add -A && git commit -qm hand`);
    expect(night.mission("run").status).toBe(0);
    byHand("rm a");
    expect(night.json("tick", "--peek").action).toBe("ASSESS");
    expect(night.json("run").step.cause).toBe("goals-failed");
    byHand("touch a");
    expect(night.json("run")).toMatchObject({ status: 0, spent: { sprints: 1 } });
  });

  it("is not outdated by another mission in the same repository", () => {
    const mission = `mission: x\ncriteria: [{id: ok, check: "true"}]\nagent: "true"\n`;
    const night = project({ files: { "a/code": "", "b/code": "" } });
    for (const folder of ["a", "b"]) night.write(`${folder}/mission.yaml`, mission);
    night.sh("for m in a b; do mission -C $m approve; mission -C $m run; done; mission -C a run");
    expect(["a", "b"].map((folder) => night.json("-C", folder, "tick").action)).toEqual(["DONE", "DONE"]);
    night.sh("echo 1 >b/code; git commit -qam edit");
    expect(night.json("-C", "a", "tick").action).toBe("ASSESS");
  });

  it("pays no agent for a missing node_modules, once the mission is measured in a checkout", () => {
    const criteria = [{ id: "tests", check: "test -f node_modules/tool" }, exists("a")];
    const files = {
      ".gitignore": "node_modules\n",
      "node_modules/tool": "",
      "package.json": '{"dependencies":{"tool":"1"}}',
      "package-lock.json": "{}",
    };
    const mission = { criteria, agent: makesItsGap };
    const night = project({ files, mission: { ...mission, commit: false } });
    expect(night.json("assess").events[0].data.results[0].passed).toBe(true);
    night.writeMission(mission);
    night.mission("approve");
    const refusal = { code: "setup-failed", message: expect.stringContaining("add `setup: npm ci`") };
    for (const command of ["assess", "run"]) expect(night.json(command).problems).toMatchObject([refusal]);
    expect(night.events("plan.created")).toEqual([]);
    night.writeMission({ ...mission, setup: "mkdir node_modules; touch node_modules/tool" });
    night.mission("approve");
    expect(night.json("run")).toMatchObject({ status: 0, spent: { sprints: 1 } });
  });

  it("runs under nohup, through a hang-up, with its own log in the checkout", async () => {
    const agent = `touch $OUT/started; until test -f $OUT/go; do sleep 0.05; done; ${makesItsGap}; git add -A; git commit -qm all`;
    const night = project({ mission: { criteria: [exists("a")], agent } });
    const pid = Number(
      night.sh("(nohup mission run >>nohup.out 2>&1 & echo $!; exec >&- 2>&-; wait $!; echo $? >$OUT/exit) &").stdout,
    );
    await until(() => night.has("../out/started"));
    process.kill(pid, "SIGHUP");
    night.write("../out/go", "");
    await until(() => night.has("../out/exit") && night.read("../out/exit") !== "");
    expect(night.read("../out/exit")).toBe("0\n");
    expect(night.git("status", "--porcelain")).toBe("?? nohup.out");
    expect(night.json("tick").action).toBe("DONE");
  });

  it("is driven to its end by three lines of shell", () => {
    const night = project({ mission: { criteria: [exists("a"), exists("b")], agent: "touch a b" } });
    night.sh('while step=$(mission tick); do\n  sh -c "$(echo "$step" | tail -n 1)"\ndone');
    expect(night.json("tick")).toMatchObject({ status: 3, action: "DONE" });
    expect(night.git("log", "--format=%s")).toContain("work on a");
  });

  it("blocks a loop that asks and never acts, until a person forces it", () => {
    const night = project({ mission: { criteria: [exists("a")] } });
    const ticks = [["--peek"], [], [], [], []].map((flags) => night.json("tick", ...flags));
    expect(ticks.map(({ action, cause }) => cause ?? action)).toEqual([
      "ASSESS",
      "ASSESS",
      "ASSESS",
      "ASSESS",
      "repeated",
    ]);
    expect(night.json("tick", "--force", "--by", "Ada").action).toBe("ASSESS");
  });

  it("waits for a person's review, and puts a rejection in the next brief", () => {
    const night = project({
      mission: { criteria: [{ id: "readme", review: "Is it clear?" }], agent: "cat > $OUT/brief" },
    });
    expect(night.json("run").step.cause).toBe("needs-review");
    night.mission("reject", "readme", "--reason", "The install step is missing");
    expect(night.json("run").step.cause).toBe("needs-review");
    expect(night.read("../out/brief")).toContain("> The install step is missing");
    night.mission("accept", "readme");
    expect(night.mission("run").status).toBe(0);
  });

  it("counts spending across restarts, and approvals, until the budget is reset", () => {
    const agent = `echo '{"usd":0.4,"tokens":10,"note":"Tried the parser"}' > "$MISSION_RESULT"; cat > $OUT/brief`;
    const night = project({ mission: { criteria: [exists("a")], agent, budget: { usd: 0.8 } } });
    const spent = { status: 2, step: { cause: "budget" }, spent: { sprints: 2, usd: 0.8, tokens: 20 } };
    expect(night.json("run")).toMatchObject(spent);
    expect(night.read("../out/brief")).toMatch(/fail → fail, no change\.\n.*\n> Tried the parser/s);
    expect(night.json("run")).toMatchObject(spent);
    night.mission("approve");
    expect(night.json("tick").cause).toBe("budget");
    night.mission("approve", "--reset-budget");
    expect(night.json("tick").action).toBe("DERIVE_GOAL");
  });

  it("ends the agent at the deadline", () => {
    const budget = { deadline: "2027-01-31 09:00:01 +01:00" };
    const night = project({
      mission: { criteria: [exists("a")], agent: "sleep 60", budget, policy: { attemptsPerGap: 1 } },
    });
    night.mission("run", "--now", "2027-01-31T08:00:00.700Z");
    expect(night.events("sprint.closed")[0].data).toMatchObject({
      outcome: "failed",
      findings: [{ kind: "no-change" }, { kind: "timeout" }],
    });
    night.mission("lift");
    expect(night.json("tick", "--now", "2027-01-31T08:00:01Z").cause).toBe("budget");
  });
});

describe("with nowhere to commit", () => {
  const mission = { criteria: [exists("a")], agent: makesItsGap };

  it.each([".git", "../.git"])("a run needs git, for which an empty %s won't do, and says how to get it", (folder) => {
    const night = project({ git: false, mission });
    night.sh(`mkdir ${folder}`);
    expect(night.json("sprint", "exec").problems).toMatchObject([{ code: "needs-git" }]);
    const [{ code, hint }] = night.json("run").problems;
    expect([code, night.events("state.assessed"), night.sh(hint).status]).toEqual(["needs-git", [], 0]);
    expect(night.json("run")).toMatchObject({ status: 0, spent: { sprints: 1 } });
  });

  it("a run refuses commit: false, and points to --branch", () => {
    const night = project({ mission: { ...mission, commit: false } });
    const refusal = { code: "needs-git", message: expect.stringContaining("--branch") };
    for (const args of [["run"], ["sprint", "exec"]]) expect(night.json(...args).problems).toMatchObject([refusal]);
  });

  it("the steps by hand work on the folder as it is", () => {
    const night = project({ git: false, mission });
    night.sh(
      "mission assess; mission evaluate; mission goal derive; mission sprint start; touch a; mission sprint close",
    );
    night.sh('while step=$(mission tick); do\n  sh -c "$(echo "$step" | tail -n 1)"\ndone');
    expect(night.json("tick").action).toBe("DONE");
    expect(night.json("finish").status).toBe(0);
  });

  it("a loop names a file that a check keeps rewriting, and goes on once it is ignored", () => {
    const night = project({ mission: { criteria: [{ id: "a", check: "echo x >> stamp" }], commit: false } });
    night.sh('while step=$(mission tick); do\n  sh -c "$(echo "$step" | tail -n 1)"\ndone');
    expect(night.json("tick")).toMatchObject({ cause: "tree-unstable", files: ["stamp"] });
    night.write(".gitignore", "stamp\n");
    expect(night.json("tick").action).toBe("ASSESS");
  });
});
