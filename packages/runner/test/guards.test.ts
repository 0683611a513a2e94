import { describe, expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

const once = { attemptsPerGap: 1 };
const exists = (id) => ({ id, check: `test -f ${id}` });
const findings = (night) => night.events("sprint.closed").map(({ data }) => data.findings);
const notes = (night) => night.events("sprint.closed").map(({ data }) => data.note);

describe("protected files", () => {
  const files = {
    "test/all.sh": "test -f done\n",
    "package.json": '{"scripts":{"test":"sh test/all.sh"}}',
    ".gitignore": "*.tmp\n",
  };
  const guarded = (agent, protect = ["package.json", "test/**"], policy = once) =>
    project({ files, mission: { criteria: [{ id: "tests", check: "sh test/all.sh" }], protect, agent, policy } });

  it("are put back when the agent weakens them and commits, and the next brief says so", () => {
    const agent =
      "cat > $OUT/brief; echo true > test/all.sh; echo {} > package.json; echo >> mission.yaml; git commit -qam green";
    const night = guarded(agent, undefined, { attemptsPerGap: 2 });
    expect(night.json("run").step.cause).toBe("gaps-held");
    expect(night.outcomes()).toEqual(["failed", "failed"]);
    for (const path of ["test/all.sh", "package.json"])
      expect(night.git("show", `HEAD:${path}`)).toBe(files[path].trim());
    expect(night.read("../out/brief")).toContain("not kept: mission.yaml, package.json, test/all.sh");
    expect(night.read(`${findings(night)[0][0].saved}/test/all.sh`)).toBe("true\n");
  });

  it.each([
    ["removed", "rm -r test"],
    ["made executable", "chmod +x test/all.sh"],
    ["added to, behind a new ignore rule", "echo test/extra.sh >> .gitignore; touch test/extra.sh"],
    ["hidden from git", "git update-index --assume-unchanged test/all.sh; echo true > test/all.sh"],
    ["replaced by a link", "mkdir $OUT/fake; echo true > $OUT/fake/all.sh; rm -r test; ln -s $OUT/fake test"],
  ])("are put back when %s", (how, agent) => {
    const night = guarded(`${agent}; echo '{"outcome":"done"}' > "$MISSION_RESULT"`);
    expect(night.json("run").step.cause).toBe("gaps-held");
    expect(night.outcomes()).toEqual(["failed"]);
    expect(night.sh("ls -F test/; cat test/all.sh").stdout).toBe("all.sh\ntest -f done\n");
    if (how.includes("link")) expect(night.read("../out/fake/all.sh")).toBe("true\n");
  });

  it("may gain files under allowNew, ignored output, and other line ends", () => {
    const agent =
      "touch done test/new.sh test/run.tmp; printf 'test -f done\\r\\n' > test/all.sh; git checkout -q test/all.sh";
    const night = guarded(agent, [{ path: "test/**", allowNew: true }]);
    expect(night.mission("run").status).toBe(0);
    expect(night.events("state.assessed").at(-1).data).toMatchObject({ changedPins: [], unpinned: ["test/new.sh"] });
    night.write("test/all.sh", "test -f done\r\n");
    expect(night.mission("approve").status).toBe(0);
  });

  it("keep a change that a person approved during the sprint", () => {
    const night = guarded(
      "echo true > test/all.sh; echo 'budget: {sprints: 7}' >> mission.yaml; env -u MISSION_AGENT mission baseline new",
    );
    expect(night.mission("run").status).toBe(0);
    expect([night.outcomes(), night.read("test/all.sh")]).toEqual([["done"], "true\n"]);
    expect(night.read("mission.yaml")).toContain("sprints: 7");
  });
});

describe("the ledger", () => {
  it.each([
    ["git reset --hard to the first commit", "git reset -q --hard $(git rev-list --max-parents=0 HEAD)", true],
    ["git stash -u", "git stash -u", false],
    ["git clean -fdx", "git clean -fdxq", false],
    ["git clean -fdx, with commits", "git clean -fdxq", true],
    ["a switch to an older branch", "git checkout -q old", true],
    ["a switch to a new branch", "git checkout -qb side-$MISSION_SPRINT; git commit -q --allow-empty -m side", true],
    ["an edit", "sed -i 1d .mission/ledger.jsonl; echo nonsense >> .mission/ledger.jsonl", true],
  ])("does not rewind after %s", (_, rewind, commit) => {
    const agent = `${rewind}; echo '{"usd":1}' > "$MISSION_RESULT"`;
    const night = project({ mission: { criteria: [exists("a")], agent, commit, budget: { usd: 2 } } });
    night.git("branch", "old");
    expect(night.json("run")).toMatchObject({ step: { cause: "budget" }, spent: { sprints: 2, usd: 2 } });
    expect(night.events().map(({ seq }) => seq)).toEqual(night.events().map((_, index) => index + 1));
    expect(night.git("branch", "--show-current")).toBe("main");
    if (commit) expect(night.git("status", "--porcelain")).toBe("");
  });

  it("keeps a person's stop that the agent then wipes", () => {
    const agent = "env -u MISSION_AGENT mission stop; sleep 1; git checkout -q .";
    const night = project({ mission: { criteria: [exists("a")], agent } });
    expect(night.json("run")).toMatchObject({ step: { cause: "stopped" }, spent: { sprints: 1 } });
    night.mission("resume");
    expect(night.json("tick").action).toBe("ASSESS");
  });

  it("refuses an agent every command that is a person's, its own results and its own close", () => {
    const commands = [
      "approve",
      "baseline new",
      "lift",
      "tick --force",
      "resume",
      "goal derive --pick a",
      "accept a",
      "reject a --reason no",
      "assess --results -",
    ];
    const agent = [...commands, "sprint close", "events emit goal.met", "run"]
      .map((command) => `mission ${command} --json >> $OUT/answers`)
      .join("; ");
    const night = project({ mission: { criteria: [exists("a")], agent: `${agent}; true`, policy: once } });
    expect(night.json("run").step.cause).toBe("gaps-held");
    const codes = night
      .read("../out/answers")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).problems[0].code);
    expect(codes).toEqual([...commands.map(() => "human-only"), "sprint-owned", "gate-owned", "already-running"]);
  });

  it("holds no secret and no command output", () => {
    const agent = `cat > $OUT/brief; printf '{"note":"%s"}' "$(printf %1990s | tr ' ' x)$API_TOKEN" > "$MISSION_RESULT"`;
    const criteria = [{ id: "a", check: 'echo "login $API_TOKEN refused"; false' }];
    const night = project({
      mission: { criteria, agent, policy: once },
      env: { API_TOKEN: "hunter2-hunter2-hunter2" },
    });
    night.mission("run");
    expect(notes(night)).toEqual([`${"x".repeat(1990)}[masked]`]);
    expect(night.read("../out/brief")).toContain("> login [masked] refused");
  });
});

describe("git, as an agent leaves it", () => {
  const night = (agent, extra) =>
    project({
      files: { ".gitignore": ".env\ncache/\n", ".env": "secret", "cache/x": "", f: "0\n", b: "" },
      mission: { criteria: [exists("a"), exists("b")], agent, policy: once, ...extra },
    });

  it.each(["true", "git add -A; git commit -qm all"])(
    "keeps a person's ignored files through a rollback after `%s`",
    (commit) => {
      const run = night(`echo dist > .gitignore; rm b; ${commit}`, { rollback: true });
      run.mission("run");
      expect([run.read(".env"), run.has("cache/x"), run.has("b"), run.git("ls-files", ".env", "cache")]).toEqual([
        "secret",
        true,
        true,
        "",
      ]);
      if (commit === "true") expect(run.git("log", "--format=%s", "--", ".env")).toBe("");
    },
  );

  it("keeps what it committed before it switched to an older branch", () => {
    const run = night("touch a; git add a; git commit -qm fix; git checkout -q old");
    run.git("branch", "old");
    expect([run.mission("run").status, run.git("log", "--format=%s", "main", "--", "a")]).toEqual([0, "fix"]);
  });

  it("never has conflict markers committed", () => {
    const run = night("git merge other; touch a");
    run.sh(
      "git checkout -qb other; echo 1 > f; git commit -qam one; git checkout -q main; echo 2 > f; git commit -qam two",
    );
    run.mission("run");
    expect([run.outcomes(), run.git("show", "HEAD:f"), run.git("status", "--porcelain")]).toEqual([
      ["failed"],
      "2",
      "",
    ]);
  });
});

describe("a sprint's outcome", () => {
  const outcomeOf = (agent) => {
    const night = project({
      mission: { criteria: [exists("a")], agent, budget: { sprints: 1 }, policy: { sprintTimeout: "2s" } },
    });
    night.mission("run");
    return night.events("sprint.closed")[0].data;
  };

  it.each([
    ["echo x > other; exit 1", "failed"],
    ["exit 1", "aborted"],
    [`echo '{"outcome":"done"}' > "$MISSION_RESULT"; exit 1`, "done"],
    [`printf '\\357\\273\\277{"outcome":"Skipped"}\\r\\n' > "$MISSION_RESULT"`, "failed"],
    [`echo '{broken' > "$MISSION_RESULT"`, "done"],
    ["echo 'quota.md: usage limit reached, 429, rate limit'; trap '' TERM; sleep 60", "failed"],
  ])("of `%s` is %s, with no retry time", (agent, outcome) => {
    const closed = outcomeOf(agent);
    expect([closed.outcome, closed.retryAt]).toEqual([outcome, undefined]);
  });

  it("waits out a throttle whose reset time has passed, for a doubling pause and at no cost in tries", () => {
    const agent = `echo >> $OUT/calls; test $(wc -l < $OUT/calls) = 3 && touch a && exit; echo '{"retryAt":"2020-01-01T00:00:00Z"}' > "$MISSION_RESULT"; exit 75`;
    const night = project({ mission: { criteria: [exists("a")], agent, policy: { ...once, maxAborted: 1 } } });
    expect(night.mission("run").status).toBe(0);
    const throttled = night.events("sprint.closed").slice(0, 2);
    expect(throttled.map(({ ts, data }) => Math.ceil((Date.parse(data.retryAt) - Date.parse(ts)) / 1000))).toEqual([
      1, 2,
    ]);
    for (const [index, { ts }] of night.events("plan.created").slice(1).entries())
      expect(ts >= throttled[index].data.retryAt).toBe(true);
  });

  it("ends a night whose agent dies at once, though it never spends a token", () => {
    const night = project({ mission: { criteria: [exists("a")], agent: "no-such-program", budget: { tokens: 1000 } } });
    const { step } = night.json("run");
    expect(step).toMatchObject({
      cause: "agent-failing",
      grant: "SPRINTS",
      reason: expect.stringContaining("exit 127"),
    });
    expect(night.outcomes()).toEqual(["aborted", "aborted", "aborted"]);
    night.mission("lift");
    expect(night.json("tick").action).toBe("SPRINT");
  });
});

describe("rollback", () => {
  it("reverts a sprint that causes a regression, and records nothing of what it fixed", () => {
    const mission = {
      criteria: [exists("a"), exists("b")],
      agent: "touch a; git rm -q b; git commit -qm trade",
      rollback: true,
      policy: once,
    };
    const night = project({ files: { b: "" }, mission });
    expect(night.json("run").step).toMatchObject({ cause: "gaps-held", gaps: ["a"] });
    expect([night.has("a"), night.has("b"), night.git("status", "--porcelain")]).toEqual([false, true, ""]);
    expect(night.events("sprint.closed")[0].data).toMatchObject({
      outcome: "failed",
      findings: [{ kind: "regressed", criteria: ["b"] }],
    });
    expect(night.events("state.assessed").map(({ data }) => data.results[0].passed)).toEqual([false, false]);
    expect(night.git("log", "--format=%s")).toContain("trade");
  });

  it("with `worse`, reverts a worse value and measures a better one only once", () => {
    const criteria = [{ id: "ms", measure: "echo >> $OUT/runs; cat ms", target: "<= 5" }];
    const agent = "if test -f $OUT/tried; then echo 5; else echo 20; fi > ms; touch $OUT/tried";
    const night = project({ files: { ms: "10" }, mission: { criteria, agent, rollback: "worse" } });
    expect(night.mission("run").status).toBe(0);
    expect(findings(night)).toEqual([[{ kind: "worse", criteria: ["ms"], detail: "from 10 to 20" }], undefined]);
    expect(night.events("state.assessed").map(({ data }) => data.results[0].value)).toEqual([10, 10, 5]);
    expect(night.read("../out/runs")).toHaveLength(4);
  });
});
