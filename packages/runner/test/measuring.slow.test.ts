import { describe, expect, it } from "vitest";
import { isRunning } from "../../../test/support/processes.ts";
import { CLI, project } from "../../../test/support/project.ts";

/** Prints the next of some readings each time that it is run. */
const readings = (name, ...values) =>
  `echo >> $OUT/${name}; echo ${values.join(" ")} | cut -d' ' -f$(wc -l < $OUT/${name})`;
const resultsOf = (answer) =>
  Object.fromEntries(answer.events[0].data.results.map(({ criterion, ...result }) => [criterion, result]));

describe("measuring", () => {
  it("reads values, and names each way in which a measure fails", () => {
    const zero = { target: "== 0" };
    const night = project({
      mission: {
        criteria: [
          {
            id: "value",
            measure: "echo warming up; printf '\\033[1m-1.5e1\\033[0m\\r\\n\\n'; echo 99 >&2",
            target: "< 0",
          },
          { id: "words", measure: "echo 0 errors", ...zero },
          { id: "silent", measure: "true", ...zero },
          { id: "exit", measure: "echo 0; exit 3", ...zero },
          { id: "slow", measure: "sleep 300 & echo $! > $OUT/pid; echo 0; wait", timeout: "300ms", ...zero },
          {
            id: "counted",
            measure: "echo error one; echo fine; printf 'error two' >&2; exit 1",
            count: "^error",
            ...zero,
          },
          { id: "crashed", measure: "echo Segfault; exit 2", count: "^error", ...zero },
          { id: "killed", measure: "sh -c 'echo error; kill -9 $$' && true", count: "^error", target: "<= 5" },
          { id: "clean", measure: "echo fine", count: "^error", ...zero },
          { id: "stdin", check: 'test -z "$(cat)" && test "$MISSION_AGENT" = 1' },
        ],
      },
    });
    expect(resultsOf(night.json("assess"))).toEqual({
      value: { passed: true, value: -15, values: [-15, -15, -15] },
      words: { passed: false, cause: expect.stringMatching(/^no number/) },
      silent: { passed: false, cause: expect.stringMatching(/^no number/) },
      exit: { passed: false, cause: "exit 3" },
      slow: { passed: false, cause: "timeout after 300ms" },
      counted: { passed: false, value: 2, values: [2, 2, 2] },
      crashed: { passed: false, cause: "crash: exit 2 with no matching line" },
      killed: { passed: false, cause: "crash: exit 137" },
      clean: { passed: true, value: 0, values: [0, 0, 0] },
      stdin: { passed: true },
    });
    expect(isRunning(night.read("../out/pid").trim())).toBe(false);
  });

  it("keeps the worst of a noisy measure's readings, and any pass of a flaky check", () => {
    const night = project({
      mission: {
        criteria: [
          { id: "lucky", measure: readings("lucky", 60, 90, 65, 90, 1, 1, 1, 1, 90), target: "<= 70", confirm: 3 },
          {
            id: "steady",
            measure: readings("steady", 95, 91, 93, 91, 99, 99, 99, 99, 91),
            target: ">= 90",
            confirm: 3,
          },
          { id: "flaky", check: `exit $(${readings("flaky", 1, 0)})`, retries: 1 },
          { id: "broken", check: `exit $(${readings("broken", 1, 1, 0)})`, retries: 1 },
        ],
      },
    });
    expect(resultsOf(night.json("assess"))).toEqual({
      lucky: { passed: false, value: 90, values: [90, 90, 90] },
      steady: { passed: true, value: 91, values: [91, 91, 91] },
      flaky: { passed: true, flaky: true },
      broken: { passed: false, cause: "exit 1" },
    });
  });

  it("voids a report whose check changes a pinned file", () => {
    const night = project({
      files: { golden: "1" },
      mission: { criteria: [{ id: "a", check: "echo 2 > golden" }], protect: ["golden"] },
    });
    expect(night.json("assess").events[0].data.changedPins).toEqual(["golden"]);
  });

  it("pins folders whose names look like patterns, by the ignore rules of the whole checkout", () => {
    const night = project({ files: { ".gitignore": "coverage/\n", "pkg/app/(shop)/[id]/page.js": "" } });
    night.write(
      "pkg/mission.yaml",
      `mission: x\nprotect: ["app/(shop)/[id]/**"]\ncriteria: [{id: a, check: "cd app/*/* && mkdir -p coverage && touch coverage/x"}]`,
    );
    expect(Object.keys(night.json("-C", "pkg", "approve").events[0].data.pins)).toEqual(["app/(shop)/[id]/page.js"]);
    expect(night.json("-C", "pkg", "assess").events[0].data).toMatchObject({
      results: [{ passed: true }],
      changedPins: [],
    });
  });

  it("marks supplied results, and lets their values decide", () => {
    const night = project({ mission: { criteria: [{ id: "ms", measure: "false", target: "<= 70" }] } });
    const supply = (input) =>
      JSON.parse(night.exec(process.execPath, [CLI, "assess", "--results", "-", "--json"], { input }).stdout);
    const { data } = supply('\uFEFF[{"criterion":"ms","passed":true,"value":71}]\r\n').events[0];
    expect(data).toMatchObject({ supplied: true, results: [{ passed: false, value: 71 }] });
    for (const input of ["[]", "{", "null", '[{"criterion":"ms","value":"fast"}]'])
      expect(supply(input).problems[0].code).toBe("invalid-results");
  });

  it("warns of traps in a dry run, with no approval and no ledger", () => {
    const criteria = [
      { id: "todos", measure: "grep -c TODO notes", target: "== 0" },
      { id: "build", check: "sh build.sh" },
      { id: "tests", check: "true || npm test" },
    ];
    const files = {
      notes: "TODO\n",
      "build.sh": "touch out.bin",
      "package.json": '{"scripts":{"test":"tsc"}}',
      "tsconfig.json": "{}",
    };
    const night = project({ approve: false, files, mission: { criteria, protect: ["tset/**"] } });
    const { status, results, warnings } = night.json("assess", "--dry-run");
    expect([status, results[0].value, typeof results[0].ms, night.events()]).toEqual([0, 1, "number", []]);
    expect(warnings).toEqual([
      expect.stringMatching(/^build .*not protected.*: build\.sh\.$/),
      expect.stringMatching(/^tests .*: package\.json, tsconfig\.json\.$/),
      "No file matches the protected path tset/**.",
      expect.stringMatching(/^todos ends in grep -c/),
      expect.stringMatching(/^build leaves unignored files.*out\.bin/),
    ]);
  });

  it("with commit: false, sees a changed executable bit and an ignored pinned file, but not a commit or a log", () => {
    const files = { tool: "", ".gitignore": ".env\n", ".env": "1" };
    const night = project({
      files,
      mission: { criteria: [{ id: "a", check: "true" }], protect: [".env"], commit: false },
    });
    night.sh(
      "echo new > 'un\"tracked'; ln -s tool link; mission assess; mission evaluate; mission assess; mission evaluate",
    );
    const stepAfter = (script) => night.sh(`${script}; mission tick --peek`).stdout.split(":")[0];
    expect(stepAfter("git add -A; git commit -qm all; touch x.log tool")).toBe("DONE");
    expect(stepAfter("chmod +x tool")).toBe("ASSESS");
    expect(stepAfter("chmod -x tool; echo 2 > .env")).toBe("ASSESS");
    expect(stepAfter("printf 1 > .env; git update-index --skip-worktree tool; echo x > tool")).toBe("ASSESS");
  });
});
