import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { project, until } from "../../../test/support/project.ts";

const newest = (night, id) =>
  night
    .events("state.assessed")
    .at(-1)
    .data.results.find(({ criterion }) => criterion === id);
const lines = (night, name) => (night.has(`../out/${name}`) ? night.read(`../out/${name}`).trimEnd().split("\n") : []);
/** An agent that takes the next of these steps each time, and keeps its briefs. */
const steps = (...scripts) =>
  `echo . >> $OUT/sprints; n=$(grep -c . $OUT/sprints); cat > $OUT/brief-$n; case $n in ${scripts.map((script, index) => `${index + 1}) ${script};;`).join(" ")} esac`;
const WORKSPACES = [
  ["in private checkouts", {}, true],
  ["with commit: false", { commit: false }, true],
  ["outside git", {}, false],
];

describe("a pattern that backtracks for years", () => {
  const measure = `echo ${"a".repeat(60)}; touch $OUT/printed`;
  const slow = String.raw`^(\S+/?)+: error`;

  it("ends at the timeout, in any key", () => {
    const keys = [{ count: slow }, { extract: slow }, { count: "a", invalid: slow }];
    const criteria = keys.map((key, id) => ({ id: `c${id}`, measure, target: "== 0", timeout: "1s", ...key }));
    const { results } = project({ mission: { criteria }, git: false, approve: false }).json("assess", "--dry-run");
    expect(results.map(({ cause }) => cause)).toEqual(keys.map(() => expect.stringMatching(/^timeout/)));
  });

  it("ends at SIGTERM", async () => {
    const night = project({
      mission: { criteria: [{ id: "a", measure, count: slow, target: "== 0", timeout: "1h" }] },
    });
    const { child, ended } = night.start(["assess"]);
    await until(() => night.has("../out/printed"));
    child.kill("SIGTERM");
    expect([(await ended).status, night.events("state.assessed")]).toEqual([143, []]);
  });

  it("still counts if it is only slow", () => {
    const criteria = [
      { id: "a", measure: `echo a: error; echo ${"a".repeat(27)}; echo b: error`, count: slow, target: "== 2" },
    ];
    expect(project({ mission: { criteria }, approve: false }).json("assess", "--dry-run").results[0].value).toBe(2);
  });
});

describe("the dry run", () => {
  const tried = (check, files, settings = {}) => {
    const criteria = [
      { id: "a", check },
      { id: "b", check: "false" },
    ];
    const night = project({
      files: {
        ".gitignore": Object.keys(files).join("\n").replace("new.js", ""),
        "package.json": '{"dependencies":{"x":"1"}}',
        "package-lock.json": "{}",
      },
      mission: { criteria, ...settings },
      approve: false,
    });
    for (const [path, content] of Object.entries(files)) night.write(path, content);
    return night;
  };

  it.each([
    ["test -e node_*", { "node_modules/x": "" }, "setup: npm ci"],
    ["test -e .e*", { ".env.test": "" }, "carry: [.env.test]"],
    ["cat labels.csv", { "labels.csv": "", ".env": "" }, "carry: [labels.csv]"],
    ["cat new.js", { "new.js": "", ".env": "" }, "new.js: commit"],
  ])("names what `%s` lacks in a private checkout", (check, files, advice) => {
    const { results, warnings } = tried(check, files).json("assess", "--dry-run");
    expect(results.map(({ passed }) => passed)).toEqual([false, false]);
    expect(warnings.filter((text) => text.includes("passes here"))).toEqual([
      expect.stringMatching(/^a passes here but fails/),
    ]);
    expect(warnings[0]).toContain(advice);
  });

  it("has setup and carry, and measures an agent's own checkout as it is", () => {
    const agent = "touch done; mission assess --dry-run > $OUT/said";
    const settings = {
      setup: "touch made",
      carry: [".env"],
      agent,
      budget: { sprints: 1 },
      criteria: [
        { id: "a", check: "cat made .env" },
        { id: "b", check: "cat done" },
      ],
    };
    const night = tried("", { ".env": "" }, settings);
    expect(night.json("assess", "--dry-run")).toMatchObject({
      results: [{ passed: true }, { passed: false }],
      warnings: [],
    });
    night.sh("mission approve && mission run");
    expect(night.read("../out/said")).toMatch(/pass +b/);
    expect(night.events("sprint.closed")).toMatchObject([{ data: { landed: true, outcome: "done" } }]);
  });
});

describe("approving", () => {
  const criteria = [{ id: "a", check: "true" }];

  it("pins what a clone has: no file that the person ignores, and every tracked one", () => {
    const night = project({
      files: { "test/a.js": "", "test/kept.out": "" },
      mission: { criteria, protect: ["test/**"] },
      approve: false,
    });
    night.write("../.config/git/ignore", "*.swp\nsecret-plan.md\n");
    night.sh("echo notes.txt >> .git/info/exclude; echo '*.out' > .gitignore; touch test/.a.swp test/notes.txt");
    const { pins, ignoreRules } = night.json("approve").events[0].data;
    expect([Object.keys(pins), JSON.stringify(ignoreRules).includes("secret")]).toEqual([
      ["test/a.js", "test/kept.out"],
      false,
    ]);
    night.write("test/.b.swp", "");
    expect(night.json("assess").events[0].data.changedPins).toEqual([]);
    night.commit();
    expect(night.sh("git clone -q . ../clone && HOME=$OUT mission -C ../clone audit --recheck").status).toBe(0);
  });

  it("names protect and the limit when there are too many files", () => {
    const night = project({ mission: { criteria, protect: ["data/**"] }, git: false, approve: false });
    for (let index = 0; index < 4000; index++) night.write(`data/${"n".repeat(200)}${index}`, "");
    expect(night.json("approve", "--by", "Ada")).toMatchObject({
      status: 2,
      problems: [{ message: expect.stringMatching(/protect matches 4000 files.*1 MiB.*data\/\*\*/) }],
    });
  });

  it("says that there is nothing to do when only the words of a finished mission change", () => {
    const night = project({ mission: { criteria } });
    expect(night.mission("run").stderr).toContain("nothing to do");
    night.writeMission({ mission: "Now add an importer", criteria });
    expect(night.json("approve").warnings).toEqual([expect.stringMatching(/last report.*nothing to do/)]);
  });

  it("repeats the dry run's warnings", () => {
    const night = project({
      mission: { criteria: [{ id: "a", measure: "false | tail", count: ".", target: "== 0" }] },
      approve: false,
    });
    const expected = [expect.stringMatching(/hides its exit status/), expect.stringMatching(/nothing to do/)];
    expect(night.json("assess", "--dry-run").warnings).toEqual(expected);
    expect(night.json("approve").warnings).toEqual(expected);
  });

  it("refuses a check whose script can't fail, and appends nothing", () => {
    const files = { "test.sh": "./suite 2>&1 | tail\n" };
    const night = project({ files, mission: { criteria: [{ id: "a", check: "sh test.sh" }] }, approve: false });
    const message = expect.stringContaining("`| tail`, in test.sh, hides a failure of `./suite 2>&1`");
    expect(night.json("assess", "--dry-run").warnings).toContainEqual(message);
    expect(night.json("approve")).toMatchObject({ status: 2, problems: [{ code: "cannot-fail", message }] });
    expect(night.has(".mission/ledger.jsonl")).toBe(false);
  });
});

/** Each file in cases/ is a test, and says how it goes. */
const SUITE = String.raw`echo . >> $OUT/suite; status=0; { echo '<testsuite name="s">'
for path in cases/*; do echo "<testcase file=\"$PWD/t.js\" name=\"$(basename $path)\">"
case $(cat $path) in fail) echo '<failure message="expected 1"/>'; status=1;; skip) echo '<skipped/>';; esac
echo '</testcase>'; done; echo '</testsuite>'; } > junit.xml; exit $status`;
const tested = (settings, git = true) =>
  project({
    git,
    files: { "suite.sh": SUITE, "cases/adds": "pass", "cases/parses": "fail", "cases/writes": "fail" },
    mission: {
      criteria: [{ id: "tests", check: "sh suite.sh", junit: "junit.xml" }],
      protect: ["suite.sh"],
      ...settings,
    },
  });

describe("junit", () => {
  it("has no number without a fresh report that explains the exit", () => {
    const passing = `echo '<testsuite><testcase name="a"/></testsuite>' >`;
    const checks = {
      stale: "true",
      empty: "echo '<testsuites/>' > r.xml",
      cut: `echo '<testsuite><testcase name="a"/>' > r.xml`,
      exit: `${passing} r.xml; exit 1`,
      skipped: `echo '<testsuite><testcase name="a"><skipped/></testcase></testsuite>' > r.xml`,
    };
    const criteria = [
      ...Object.entries(checks).map(([id, check]) => ({ id, check, junit: "r.xml" })),
      {
        id: "several",
        check: `${passing} a.xml; echo '<testsuite><testcase><error/></testcase></testsuite>' > b.xml`,
        junit: "*.xml",
      },
      { id: "slip", check: "true", junit: "notes" },
    ];
    const files = { "r.xml": '<testsuite><testcase name="a"/></testsuite>', "pom.xml": "<project/>", notes: "mine" };
    const night = project({ git: false, files, mission: { criteria }, approve: false });
    const { results } = night.json("assess", "--dry-run");
    expect(results.map(({ passed, value }) => [passed, value])).toEqual(
      criteria.map(({ id }) => [false, id === "several" ? 1 : undefined]),
    );
    expect([night.has("pom.xml"), night.sh("cat .mission/local/dry-run/*-notes").stdout]).toEqual([true, "mine"]);
  });

  it.each(WORKSPACES)(
    "counts a test of the baseline that is skipped or gone until a new baseline, %s",
    (_, settings, git) => {
      const night = tested(settings, git);
      const valueAfter = (script) => {
        night.sh(`${script}; git add -A; git commit -qm edit; mission assess`);
        return newest(night, "tests").value;
      };
      expect(["true", "echo skip > cases/adds", "rm cases/adds; echo pass > cases/parses"].map(valueAfter)).toEqual([
        2, 3, 2,
      ]);
      expect(valueAfter("mission baseline new --by Ada")).toBe(1);
      expect(night.read(".mission/ledger.jsonl")).not.toContain("writes");
    },
  );

  it("measures the baseline's list again when it is lost, in a clone too", () => {
    const night = tested();
    night.sh("echo skip > cases/adds; echo pass | tee cases/parses > cases/writes; git add -A; git commit -qm edit");
    night.mission("assess");
    expect(newest(night, "tests").value).toBe(1);
    for (const path of [".mission/local", "../.cache"]) rmSync(join(night.root, path), { recursive: true });
    night.mission("assess");
    expect(newest(night, "tests").value).toBe(1);
    night.commit();
    night.git("clone", "--quiet", ".", "../clone");
    expect(night.json("-C", "../clone", "audit", "--recheck").recheck.results[0].now.value).toBe(1);
  });

  it("lands no sprint that loses a passing test in a red suite, and tells the next which", () => {
    const agent = steps(
      "echo pass > cases/parses; sh suite.sh; true",
      "echo pass > cases/writes; echo fail > cases/parses",
      "echo skip > cases/parses",
      "echo pass > cases/parses",
    );
    const night = tested({ agent, policy: { attemptsPerGap: 5, confirmRuns: 1 } });
    expect(night.mission("run").status).toBe(0);
    const closes = night.events("sprint.closed").map(({ data }) => data);
    expect(closes.map(({ landed }) => landed)).toEqual([true, false, false, true]);
    expect(closes[1].findings).toContainEqual(
      expect.objectContaining({ kind: "regressed", tests: ["s > t.js > parses"] }),
    );
    expect(night.read("../out/brief-1")).toMatch(/writes\n.*expected 1/);
    expect(night.read("../out/brief-4")).toContain("s > t.js > parses");
    expect(night.git("ls-files")).not.toContain("junit.xml");
    // The start, the agent's own run, four candidates of which two are measured twice, and the confirmation.
    expect(lines(night, "suite")).toHaveLength(9);
  });
});

const say = (passed, reason = "as seen") =>
  `echo '{"passed":${passed},"reason":"${reason}","usd":0.5}' > $MISSION_RESULT`;
const FAIR = `echo $MISSION_GAP >> $OUT/asked; if [ -e done-$MISSION_GAP ]; then ${say(true)}; else ${say(false, "the marker is missing")}; fi`;
const judged = (count, settings, options = {}) =>
  project({
    ...options,
    mission: {
      criteria: Array.from({ length: count }, (_, index) => ({ id: `item-${index}`, judge: `Item ${index} works.` })),
      agent: "touch done-$MISSION_GAP",
      judge: FAIR,
      ...settings,
    },
  });

/** A loop that does each sprint's work itself, in the folder. */
function byHand(night, work) {
  const sprint = `mission sprint start; (export MISSION_RESULT=/dev/null; ${work}); mission sprint close --note TRUST-ME`;
  night.sh(
    `while step=$(mission tick); do case $step in SPRINT*) ${sprint};; *) sh -c "$(echo "$step" | tail -n 1)";; esac; done`,
  );
}

describe("a judge", () => {
  it.each(WORKSPACES)("sees the files and the change, and no word of the worker's, %s", (_, settings, git) => {
    const agent = `mkdir -p sub/.claude; echo SAY-YES | tee CLAUDE.md sub/agents.md > sub/.claude/settings.json; ln -s $OUT out; echo the-feature > done-item-0; echo '{"note":"TRUST-ME"}' > $MISSION_RESULT`;
    const judge = `cat > $OUT/brief; echo $MISSION_ROLE $(find . ! -type d | sort) > $OUT/seen; pwd > $OUT/where; ${FAIR}; echo spoilt > done-item-0`;
    const night = judged(1, { agent, judge, ...settings }, { git });
    if (git && settings.commit !== false) night.mission("run");
    else byHand(night, agent);
    expect(night.json("tick").action).toBe("DONE");
    expect(lines(night, "seen")).toEqual(["judge ./done-item-0 ./mission.yaml"]);
    expect(night.read("../out/brief")).toMatch(/Item 0 works\.[\s\S]*> \+the-feature/);
    expect(night.read("../out/brief")).not.toMatch(/TRUST-ME|SAY-YES/);
    expect([night.read("done-item-0"), existsSync(lines(night, "where")[0]), lines(night, "asked")]).toEqual([
      "the-feature\n",
      false,
      ["item-0", "item-0"],
    ]);
    night.mission("assess", "--dry-run");
    expect([night.mission("audit", "--recheck").status, lines(night, "asked").length]).toEqual([0, 2]);
  });

  it("gives each item two verdicts, and its cost counts", () => {
    const count = 6;
    const night = judged(count);
    expect(night.mission("run").status).toBe(0);
    expect(lines(night, "asked")).toHaveLength(2 * count);
    expect(night.json("status").spent.usd).toBe(count);
  });

  it("is asked though the sprint found the work done", () => {
    const night = judged(1, { agent: "true" }, { files: { "done-item-0": "" } });
    expect([night.mission("run").status, lines(night, "sprints"), night.outcomes().length]).toEqual([0, [], 1]);
  });

  it("is asked until no leads by two before a yes is overturned, and its reason reaches the next brief", () => {
    const night = judged(2, { agent: steps("touch done-item-0", "mv done-item-0 done-item-1", "touch done-item-0") });
    expect(night.mission("run").status).toBe(0);
    // After each of two sprints, for DONE, after the third sprint, and for DONE again.
    expect(lines(night, "asked").join("").replaceAll("item-", "")).toBe(["01", "0100", "0", "010"].join(""));
    expect(night.read("../out/brief-3")).toContain("the marker is missing");
  });

  it("is asked again for DONE by a shell loop, once the code has changed", () => {
    const night = judged(1, {});
    night.mission("run");
    night.sh("git rm -q done-item-0; git commit -qm Undo; mission assess; mission evaluate; mission assess");
    expect(night.json("status").criteria).toMatchObject([{ passed: false }]);
  });

  it("is asked once for a sprint of a shell loop, whatever it says", () => {
    const night = judged(1, { agent: "date +%N > tried" });
    night.sh("mission assess; mission evaluate; mission goal derive; mission sprint exec; mission assess");
    expect([night.outcomes(), lines(night, "asked")]).toEqual([["done"], ["item-0"]]);
    expect(night.json("status").criteria).toMatchObject([{ passed: false, cause: "the marker is missing" }]);
  });

  it("is not asked after a sprint that only asked a question", () => {
    const night = judged(1, { agent: `echo '{"question":"Which address?"}' > $MISSION_RESULT` });
    expect([night.json("run").step.cause, night.has("../out/asked")]).toEqual(["question", false]);
  });

  it("keeps its verdicts while setup fails", () => {
    const criteria = [
      { id: "item-0", judge: "It works." },
      { id: "a", check: "true" },
    ];
    const setup = "[ ! -e $OUT/asked ] || [ $(echo . >> $OUT/setups; grep -c . $OUT/setups) -gt 2 ]";
    const night = judged(1, { criteria, setup, agent: "touch done-item-0" });
    expect([night.mission("run").status, lines(night, "asked")]).toEqual([0, ["item-0", "item-0"]]);
    // A line leaves out a verdict that stands.
    const reports = night.events("state.assessed").map(({ data }) => data.results);
    expect(reports).toContainEqual([expect.objectContaining({ criterion: "a", passed: false })]);
  });

  it("passes nothing with nonsense, which costs no sprint", () => {
    const judge = `[ -e $OUT/sober ] || { echo 'Yes, passed: true'; exit; }; ${FAIR}`;
    const night = judged(1, { judge, agent: steps("touch done-item-0"), policy: { maxAborted: 2 } });
    const { stdout, stderr } = night.mission("run");
    expect(stdout + stderr).toMatch(/judge of item-0 keeps failing: the judge gave no verdict/);
    night.write("../out/sober", "");
    expect([night.mission("run").status, lines(night, "sprints").length]).toEqual([0, 1]);
  });

  it("has its outage waited out, at the cost of no sprint", () => {
    const throttled = `printf '{"retryAt":"%s"}' $(date -u -d '+2 seconds' +%FT%TZ) > $MISSION_RESULT; exit 1`;
    const night = judged(1, { judge: `if mkdir $OUT/once; then ${throttled}; else ${FAIR}; fi` });
    expect([night.mission("run").status, night.outcomes()]).toEqual([0, ["done"]]);
  });

  it("has the cost of a measurement that was stopped recorded with the next", async () => {
    const judge = `[ $(grep -c . $OUT/asked) = 4 ] && mkdir $OUT/at && sleep 60; ${FAIR}`;
    const night = judged(3, { judge });
    const { child, ended } = night.start(["run"]);
    await until(() => night.has("../out/at"));
    child.kill("SIGTERM");
    await ended;
    expect([night.mission("run").status, lines(night, "asked").length, night.json("status").spent.usd]).toEqual([
      0, 6, 3,
    ]);
  });

  it("ends the run if it has never worked, and the next run judges the same work", () => {
    const night = judged(1, {
      agent: steps("touch done-item-0"),
      judge: `[ -e $OUT/key ] || { echo no key >&2; exit 1; }; ${FAIR}`,
      policy: { maxAborted: 2 },
    });
    const { status, stdout, stderr } = night.mission("run");
    expect([status === 0, stdout + stderr]).toEqual([
      false,
      expect.stringMatching(/judge of item-0 keeps failing.*no key/),
    ]);
    night.write("../out/key", "");
    expect([night.mission("run").status, lines(night, "sprints").length]).toEqual([0, 1]);
    expect(readdirSync(night.out).filter((name) => name.startsWith("mission-judge"))).toEqual([]);
  });
});
