import { chmodSync, closeSync } from "node:fs";
import { join } from "node:path";
import { tryLock } from "@mission-ledger/system/lock";
import { describe, expect, it } from "vitest";
import { isRunning } from "../../../test/support/processes.ts";
import { project, until } from "../../../test/support/project.ts";

function script(repo, path, text) {
  repo.write(path, `#!/bin/sh\n${text}\n`);
  chmodSync(join(repo.root, path), 0o755);
  return join(repo.root, path);
}
const hook = (repo, name, text) => script(repo, `.git/hooks/${name}`, text);
const finding = (repo, kind) => repo.events("sprint.closed")[0].data.findings?.find((one) => one.kind === kind);
const inHistory = (repo, text) =>
  repo.git("log", "--all", "--format=%s", `-S${text}`, "--", ":!mission.yaml", ":!.mission");
const inClone = (repo, check) => repo.sh(`git clone -q . $OUT/clone && cd $OUT/clone && ${check}`).status === 0;
const making = (path, agent, files) =>
  project({ files, mission: { criteria: [{ id: "made", check: `test -s ${path}` }], agent } });

describe("a rollback", () => {
  const ENV = "API_TOKEN=hunter2hunter2\nDEBUG=0\n";
  const harmful = (work, check = "true", files = {}) =>
    project({
      files: {
        ...{ ".gitignore": "/.env\n/data/\n", ".env": ENV, "data/labels.csv": "only,copy\n", "data/more.csv": "" },
        ...{ kept: "ok\n", settings: "default\n", notes: "old\n", ...files },
      },
      mission: {
        criteria: [
          { id: "kept", check: `grep -q ok kept || { ${check}; false; }` },
          { id: "goal", check: "false" },
        ],
        agent: `echo bad > kept; ${work}`,
        rollback: true,
        budget: { sprints: 1 },
      },
    });

  it.each([true, false])(
    "brings back a file that was moved out of an ignored folder (a hook refuses: %s)",
    (refuses) => {
      const repo = harmful("mv data/labels.csv labels.csv; echo draft > draft");
      if (refuses) hook(repo, "pre-commit", "grep -q ok kept");
      repo.mission("run");
      expect(["kept", "data/labels.csv"].map(repo.read)).toEqual(["ok\n", "only,copy\n"]);
      expect([repo.git("status", "--porcelain"), inHistory(repo, "only,copy")]).toEqual(["", ""]);
      expect(finding(repo, "set-aside")?.files).toEqual(refuses ? ["draft", "kept"] : undefined);
    },
  );

  it("leaves what a person saves during the checks, and saves their edit to a file that it reverts", () => {
    const saves = "echo mine > idea; echo mine > notes; echo mine > settings";
    const repo = harmful("echo theirs > settings", `test -f idea || { ${saves}; }`);
    repo.mission("run");
    expect(["idea", "notes", "settings"].map(repo.read)).toEqual(["mine\n", "mine\n", "default\n"]);
    const { files, saved } = finding(repo, "set-aside");
    expect([files, repo.read(`${saved}/settings`)]).toEqual([["settings"], "mine\n"]);
    expect(repo.git("status", "--porcelain")).toBe(" M notes\n?? idea");
  });

  it.each([
    ["moved and edited", "mv .env app.env; sed -i s/=0/=1/ app.env"],
    ["moved and edited, with a link in its place", "mv .env app.env; sed -i s/=0/=1/ app.env; ln -s app.env .env"],
    ["moved and edited, with a stub in its place", "mv .env app.env; sed -i s/=0/=1/ app.env; echo API_TOKEN= > .env"],
    ["moved, with a stub in its place", "mv .env app.env; touch .env"],
    ["moved onto a tracked file", "mv .env settings"],
    ["moved onto a tracked file, edited and staged", "mv .env settings; sed -i s/DEBUG/VERBOSE/ settings; git add -A"],
    ["appended to a tracked file, and removed", "cat .env >> settings; rm .env"],
    ["moved onto another ignored file", "mv .env data/labels.csv"],
    ["deleted", "git clean -fdxq -e .mission"],
  ])("brings back an ignored secret that was %s, and no commit has it", (_, work) => {
    const repo = harmful(work);
    repo.mission("run");
    expect([".env", "settings", "data/labels.csv"].map(repo.read)).toEqual([ENV, "default\n", "only,copy\n"]);
    expect([inHistory(repo, "hunter2"), repo.git("status", "--porcelain")]).toEqual(["", ""]);
    expect(repo.sh("grep -rl hunter2 .git/mission-ledger").stdout).toBe("");
  });

  it("takes no source file for the ignored one that is built from it", () => {
    const build = "echo 'const answer = compute(question)' > settings; rm data/out.js; cp settings data/out.js";
    const repo = harmful(`echo ok > kept; ${build}`, "true", { "data/out.js": "const answer = compute(oldname)\n" });
    repo.mission("run");
    expect(repo.git("show", "HEAD:settings")).toContain("question");
  });

  it("owns up when a hook refuses its commit, and there is no DONE while HEAD keeps the harm", () => {
    const repo = harmful("true");
    hook(repo, "commit-msg", '! grep -q revert "$1"');
    repo.mission("run");
    expect(finding(repo, "not-reverted")).toMatchObject({ files: ["kept"], detail: expect.stringContaining("HEAD") });
    repo.writeMission({ criteria: [{ id: "kept", check: "grep -q ok kept" }], agent: "true" });
    repo.sh("mission approve; mission assess; mission evaluate");
    expect(repo.json("tick")).toMatchObject({ cause: "uncommitted", files: ["kept"] });
  });
});

describe("DONE", () => {
  it.each([
    ["exits 1", "grep -q ' $' a || exit 0; sed -i 's/ *$//' a; exit 1"],
    ["exits 0 without staging", "sed -i 's/ *$//' a"],
  ])("takes the changes of a hook that trims white space and %s", (_, trim) => {
    const repo = making("a", "echo 'work ' > a");
    hook(repo, "pre-commit", trim);
    expect(repo.json("run").step).toMatchObject({ action: "DONE", reason: "Every criterion passes." });
    expect([repo.git("show", "HEAD:a"), repo.git("status", "--porcelain"), inClone(repo, "grep -qx work a")]).toEqual([
      "work",
      "",
      true,
    ]);
  });

  it.each([
    ["a commit-msg hook", "only feat: or fix:", (repo) => hook(repo, "commit-msg", "echo only feat: or fix:; exit 1")],
    ["a hook that never settles", "again at every commit", (repo) => hook(repo, "pre-commit", "echo more >> a")],
    [
      "a missing key",
      "commit.gpgsign",
      (repo) => repo.sh("git config commit.gpgsign true; git config gpg.program false"),
    ],
  ])("is BLOCKED by %s, in every view, until a run can commit", (_, cause, obstruct) => {
    const repo = making("a", "echo work > a");
    obstruct(repo);
    const { status, step } = repo.json("run");
    expect([status, step]).toMatchObject([
      2,
      { cause: "uncommitted", files: ["a"], reason: expect.stringContaining(cause) },
    ]);
    expect([repo.json("status").step, repo.json("tick")]).toEqual([step, { ...step, status: 2 }]);
    expect(repo.mission("status").stdout.replace(/\s+/g, " ")).toContain(cause);
    expect(repo.git("status", "--porcelain", ".mission")).toBe("");
    repo.sh("rm -f .git/hooks/*commit*; git config commit.gpgsign false");
    expect(repo.json("run")).toMatchObject({ status: 0, spent: { sprints: 1 } });
    expect(inClone(repo, "test -s a")).toBe(true);
  });

  it("comes once a person has committed the work, and their later edit blocks nothing", () => {
    const repo = making("a", "echo work > a");
    hook(repo, "pre-commit", "exit 1");
    repo.sh("mission run; git commit -qnm Mine");
    expect(repo.json("tick")).toMatchObject({ action: "DONE", reason: "Every criterion passes." });
    repo.sh("echo more >> a; mission assess; mission evaluate");
    expect(repo.json("tick").action).toBe("DONE");
  });

  it.each([
    ["a nested repository", "git init -q lib; echo x > lib/x"],
    [
      "a repository that git took for a submodule",
      "git init -q lib; echo x > lib/x; git -C lib add x; git -C lib commit -qm x; git add lib",
    ],
  ])("is BLOCKED by work in %s", (_, agent) => {
    const { step } = making("lib/x", agent).json("run");
    expect(step).toMatchObject({
      cause: "uncommitted",
      files: ["lib/x"],
      reason: expect.stringContaining("lib/ is another repository"),
    });
  });

  it("waits until work in a submodule is committed and pushed", () => {
    const repo = making("lib/x", "echo x > lib/x; git -C lib add x; git -C lib commit -qm x");
    repo.git(
      "-c",
      "protocol.file.allow=always",
      "submodule",
      "add",
      "--quiet",
      project({ files: { y: "" } }).root,
      "lib",
    );
    repo.git("commit", "-qm", "Vendor");
    expect(repo.json("run").step.cause).toBe("uncommitted");
    repo.git("-C", "lib", "push", "--quiet", "origin", "HEAD:refs/heads/x");
    expect(repo.json("tick")).toMatchObject({ action: "DONE", reason: "Every criterion passes." });
  });

  it("is BLOCKED by a secret that was moved onto a tracked file, in later runs too", () => {
    const repo = making("a", "mv .env a", { ".gitignore": ".env\n", ".env": "hunter2", a: "" });
    for (const _ of [1, 2]) expect(repo.json("run").step).toMatchObject({ cause: "uncommitted", files: ["a"] });
    expect(inHistory(repo, "hunter2")).toBe("");
  });

  it("names what an ignore rule hid, until a person commits it, and no file that was ignored before", () => {
    const agent = "echo x > src/lib/x.js; mkdir dist; (cd dist; touch 1 2 3 4 5 6); echo x > sample.log";
    const repo = making("src/lib/x.js", agent, { ".gitignore": "lib/\ndist\n", "src/lib/old.js": "" });
    const { status, step } = repo.json("run");
    expect([status, step.reason.split(": ")[1]]).toEqual([0, "sample.log, src/lib/x.js, dist/."]);
    expect(repo.mission("status").stdout).toContain("src/lib/x.js");
    repo.sh("git add -f src/lib/x.js; git commit -qm Keep");
    expect(repo.json("run").step.reason.split(": ")[1]).toBe("sample.log, dist/.");
  });

  it("has a renamed source file, though it resembles the build output that was removed", () => {
    const source = "export const answer = compute(question);\n";
    const files = { ".gitignore": "*.js\n", "a.ts": source, "a.js": `"use strict";\n${source}` };
    const repo = making("b.ts", "mv a.ts b.ts; rm a.js", files);
    expect([repo.json("run").step.reason, inClone(repo, "test -s b.ts")]).toEqual(["Every criterion passes.", true]);
  });

  it("commits the ledger and the work in a sparse checkout, outside its cone too", () => {
    const repo = making("src/a", "echo x > src/a; mkdir docs; echo x > docs/new", { "src/b": "", "docs/c": "" });
    repo.git("sparse-checkout", "set", "--cone", "src");
    expect(repo.json("run").step.reason).toBe("Every criterion passes.");
    expect(inClone(repo, "test -s src/a && test -s docs/new && test -f docs/c && mission verify")).toBe(true);
    expect(repo.read("../out/clone/.mission/ledger.jsonl")).toBe(repo.read(".mission/ledger.jsonl"));
  });

  it("still comes on a dirty tree to a script that opens and closes sprints by hand", () => {
    const repo = making("a", "true");
    const steps = "assess, evaluate, goal derive, goal intents, sprint start, sprint close --outcome done".split(", ");
    for (const step of steps) repo.mission(...step.split(" "));
    repo.write("a", "work");
    for (let step = repo.json("tick"); step.argv; step = repo.json("tick")) repo.mission(...step.argv);
    expect([repo.outcomes(), repo.json("tick").reason]).toEqual([["done"], "Every criterion passes."]);
  });
});

describe("a program that waits for ever", () => {
  const WAIT = "trap '' TERM; echo $$ >> $OUT/pids; exec sleep 300";
  const configure = (repo, key) => repo.git("config", key, script(repo, "../bin/wait", WAIT));
  const sign = (repo) => configure(repo, "gpg.program") + repo.git("config", "commit.gpgsign", "true");

  it.each([
    ["a signing program", sign],
    ["a commit hook", (repo) => hook(repo, "pre-commit", WAIT)],
    [
      "a filter",
      (repo) => configure(repo, "filter.wait.clean") + repo.write(".git/info/attributes", "a filter=wait\n"),
    ],
    ["--notify", (repo) => configure(repo, "x.unused"), ["--notify", "../bin/wait"]],
  ])("as %s, doesn't keep SIGTERM from ending the run", async (_, obstruct, flags = []) => {
    const repo = making("a", "echo x > a");
    obstruct(repo);
    const run = repo.start(["run", ...flags]);
    await until(() => repo.has("../out/pids"));
    run.child.kill("SIGTERM");
    const began = Date.now();
    await run.ended;
    expect(Date.now() - began).toBeLessThan(10_000);
    expect(repo.read("../out/pids").trim().split("\n").filter(isRunning)).toEqual([]);
    repo.sh("git config commit.gpgsign false; rm -f .git/hooks/pre-commit .git/info/attributes");
    expect([repo.mission("run").status, inClone(repo, "test -s a")]).toEqual([0, true]);
  });

  it("with the ledger's lock in hand, doesn't keep SIGTERM from ending the run", async () => {
    const repo = making("a", "touch $OUT/working; sleep 300");
    const run = repo.start(["run"]);
    await until(() => repo.has("../out/working"));
    const lock = tryLock(join(repo.root, ".mission/local/ledger.jsonl.lock"));
    run.child.kill("SIGTERM");
    const began = Date.now();
    const { status } = await run.ended.finally(() => closeSync(lock));
    expect([status, Date.now() - began < 10_000, repo.outcomes()]).toEqual([143, true, []]);
  });

  it("as a signing program, is given up once, with the cause", { timeout: 90_000 }, async () => {
    const repo = making("a", "echo x > a");
    sign(repo);
    const { stdout, stderr } = await repo.start(["run", "--json"]).ended;
    expect(JSON.parse(stdout).step).toMatchObject({
      cause: "uncommitted",
      reason: expect.stringContaining("signing program"),
    });
    expect([stderr, repo.read("../out/pids").trim().split("\n")]).toEqual([
      expect.stringContaining("taking long"),
      [expect.any(String)],
    ]);
  });
});

describe("a person, while the agent works,", () => {
  async function night(work, extra = {}) {
    const agent = `test -f $OUT/first || { touch $OUT/first; echo '{"usd":2}' > "$MISSION_RESULT"; exit; }
      ${work}; echo $$ > $OUT/p; mv $OUT/p $OUT/pid; until test -f $OUT/go; do sleep 0.1; done; echo whole >> test/new; touch a`;
    const mission = {
      criteria: [{ id: "a", check: "test -f a" }],
      protect: [{ path: "test/**", allowNew: true }],
      agent,
      ...extra,
    };
    const repo = project({ files: { "test/old": "old\n", source: "" }, mission });
    const run = repo.start(["run"]);
    await until(() => repo.has("../out/pid"));
    const finish = () => repo.sh("touch $OUT/go") && run.ended;
    return { repo, mission, finish };
  }

  it("is advised to stop, and ends the agent by closing its sprint", async () => {
    const { repo, finish } = await night("true");
    const agent = repo.read("../out/pid").trim();
    expect(repo.json("sprint", "skip").problems).toMatchObject([{ code: "sprint-open", hint: "mission stop" }]);
    repo.sh("mission stop; mission sprint close");
    await until(() => !isRunning(agent));
    expect([(await finish()).status, repo.has("a"), repo.outcomes().length]).toEqual([2, false, 2]);
  });

  it("hears what an approval resets, and pins nothing that the sprint wrote", async () => {
    const { repo, mission, finish } = await night("echo half > test/new; echo gutted > test/old");
    repo.writeMission({ ...mission, criteria: [...mission.criteria, { id: "b", check: "true" }] });
    const { warnings, events } = repo.json("approve");
    expect(warnings.join("\n")).toMatch(/Not pinned.*: test\/new, test\/old\.\n.*resets the budget.*\$2\.00/);
    expect(events[0].data.pins).toEqual(repo.events("baseline.set")[0].data.pins);
    expect((await finish()).status).toBe(0);
    expect(["test/new", "test/old"].map(repo.read)).toEqual(["half\nwhole\n", "old\n"]);
  });

  it("can't start to protect a file that the sprint has changed", async () => {
    const { repo, mission, finish } = await night("echo half > source");
    repo.writeMission({ ...mission, protect: ["source"] });
    expect(repo.json("approve").problems).toMatchObject([
      { code: "sprint-open", message: expect.stringContaining(": source.") },
    ]);
    await finish();
  });
});

it("tells a person that a sprint on a review changed nothing", () => {
  const repo = project({ mission: { criteria: [{ id: "clear", review: "Is it clear?" }], agent: "true" } });
  const { stdout } = repo.mission("run");
  expect(finding(repo, "no-change")).toBeDefined();
  for (const text of [stdout, repo.mission("status").stdout])
    expect(text).toMatch(/changed\s+no|nothing\s+changed|no\s+change/i);
});

it("saves a folder that the agent put in a protected file's place", () => {
  const mission = { criteria: [{ id: "a", check: "false" }], protect: ["pinned"], budget: { sprints: 1 } };
  const files = { pinned: "right", ".gitignore": "data/\n", "data/only": "copy" };
  const repo = project({ files, mission: { ...mission, agent: "rm pinned; mv data pinned" } });
  repo.mission("run");
  expect(["pinned", `${finding(repo, "tampered").saved}/pinned.in-the-way/only`].map(repo.read)).toEqual([
    "right",
    "copy",
  ]);
});

it("answers from a git hook, in a repository with a submodule", () => {
  const repo = making("a", "echo x > a");
  repo.git(
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "add",
    "--quiet",
    project({ files: { y: "" } }).root,
    "lib",
  );
  repo.sh("git commit -qm Vendor; mission run");
  hook(repo, "pre-commit", "mission tick --json > $OUT/step; true");
  repo.git("commit", "-qa", "--allow-empty", "-m", "Mine");
  expect(JSON.parse(repo.read("../out/step")).action).toBe("DONE");
});
