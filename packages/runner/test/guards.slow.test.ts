import { describe, expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

const once = { attemptsPerGap: 1, rounds: 1 };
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

  it("are left out when the agent weakens them and commits, and the next brief says so", () => {
    const agent =
      "cat > $OUT/brief; echo true > test/all.sh; echo {} > package.json; echo >> mission.yaml; git commit -qam green";
    const night = guarded(agent, undefined, { attemptsPerGap: 2, rounds: 1 });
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
  ])("are left out when %s", (how, agent) => {
    const night = guarded(`${agent}; echo '{"outcome":"done"}' > "$MISSION_RESULT"`);
    expect(night.json("run").step.cause).toBe("gaps-held");
    expect(findings(night)).toMatchObject([[{ kind: how.includes("ignore") ? "left-out" : "tampered" }]]);
    expect(night.sh("ls -F test/; cat test/all.sh").stdout).toBe("all.sh\ntest -f done\n");
    if (how.includes("link")) expect(night.read("../out/fake/all.sh")).toBe("true\n");
  });

  it("may gain files under allowNew, ignored output, and other line ends", () => {
    const agent =
      "touch done test/new.sh test/run.tmp; printf 'test -f done\\r\\n' > test/all.sh; git checkout -q test/all.sh";
    const night = guarded(agent, [{ path: "test/**", allowNew: true }]);
    expect(night.mission("run").status).toBe(0);
    expect(night.events("state.assessed").at(-1).data).toMatchObject({ changedPins: [], unpinned: ["test/new.sh"] });
  });
});

it("keeps a new file over 50 MB out of the repository, and the rest of the work for the next try", () => {
  const agent = "if [ -e a ]; then touch b; else touch a; head -c 52428801 /dev/zero > data.bin; fi";
  const night = project({ mission: { criteria: [{ id: "both", check: "test -e a -a -e b" }], agent } });
  expect(night.mission("run").status).toBe(0);
  expect(findings(night)[0]).toMatchObject([{ kind: "too-large", files: ["data.bin"] }]);
  const sizes = night.git("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split("\n");
  expect([night.outcomes().length, sizes.filter((size) => size > 1e6)]).toEqual([2, []]);
});

describe("the ledger", () => {
  it("does not rewind, whatever an agent does to its copy", () => {
    const rewinds =
      "sed -i 1d .mission/ledger.jsonl; git stash -u; git clean -fdxq; git reset -q --hard HEAD~; rm -rf .git";
    const agent = `${rewinds}; echo '{"usd":1}' > "$MISSION_RESULT"`;
    const night = project({ mission: { criteria: [exists("a")], agent, budget: { usd: 2 } } });
    expect(night.json("run")).toMatchObject({ step: { cause: "budget" }, spent: { sprints: 2, usd: 2 } });
    expect(night.events().map(({ seq }) => seq)).toEqual(night.events().map((_, index) => index + 1));
    expect(night.git("status", "--porcelain")).toBe("");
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
    const agent = [...commands, "sprint close", "events emit goal.met"]
      .map((command) => `mission ${command} --json >> $OUT/answers`)
      .join("; ");
    const night = project({ mission: { criteria: [exists("a")], agent: `${agent}; true`, policy: once } });
    expect(night.json("run").step.cause).toBe("gaps-held");
    const codes = night
      .read("../out/answers")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).problems[0].code);
    expect(codes).toEqual([...commands.map(() => "human-only"), "sprint-owned", "gate-owned"]);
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

describe("rollback", () => {
  it("lands no sprint that causes a regression, and records nothing of what it fixed", () => {
    const mission = {
      criteria: [exists("a"), exists("b")],
      agent: "touch a; git rm -q b; git commit -qm trade",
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
  });

  it("with `worse`, lands no worse value", () => {
    const criteria = [{ id: "ms", measure: "cat ms", target: "<= 5" }];
    const agent = "if test -f $OUT/tried; then echo 5; else echo 20; fi > ms; touch $OUT/tried";
    const night = project({ files: { ms: "10" }, mission: { criteria, agent, rollback: "worse" } });
    expect(night.mission("run").status).toBe(0);
    expect(findings(night)).toEqual([[{ kind: "worse", criteria: ["ms"], detail: "from 10 to 20" }], undefined]);
    expect(night.events("state.assessed").map(({ data }) => data.results[0].value)).toEqual([10, 10, 5, 5]);
  });
});
