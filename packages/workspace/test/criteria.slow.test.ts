import { describe, expect, it } from "vitest";
import { project, until } from "../../../test/support/project.ts";

const newest = (night, id) =>
  night
    .events("state.assessed")
    .at(-1)
    .data.results.find(({ criterion }) => criterion === id);
const WORKSPACES = [
  ["in private checkouts", {}, true],
  ["in place", { commit: false }, true],
  ["outside git", {}, false],
];

describe("a pattern that backtracks for years", () => {
  const measure = `echo ${"a".repeat(60)}; touch $OUT/printed`;
  const slow = String.raw`^(\S+/?)+: error`;

  it("ends at the timeout, in any key", () => {
    const keys = [{ count: slow }, { extract: slow }, { count: "a", invalid: slow }];
    const criteria = keys.map((key, id) => ({ id: `c${id}`, measure, target: "== 0", timeout: "1s", ...key }));
    const { results } = project({ mission: { version: 2, criteria }, git: false, approve: false }).json(
      "assess",
      "--dry-run",
    );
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

  it("repeats the dry run's warnings, and mentions version 2", () => {
    const night = project({ mission: { criteria: [{ id: "a", check: "false | tail" }] }, approve: false });
    const expected = [expect.stringMatching(/hides its exit status/), expect.stringMatching(/nothing to do/)];
    expect(night.json("assess", "--dry-run").warnings).toEqual(expected);
    expect(night.json("approve").warnings).toEqual(expected);
    night.writeMission({ criteria: [{ id: "a", check: "false" }] });
    expect(night.mission("approve")).toMatchObject({ stderr: "", stdout: expect.stringContaining("version: 2") });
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
      version: 2,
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
    const night = project({ git: false, files, mission: { version: 2, criteria }, approve: false });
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
});
