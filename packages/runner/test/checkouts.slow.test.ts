import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { has, night } from "../../../test/support/checkouts.ts";
import { until } from "../../../test/support/project.ts";

const GOOD = { id: "good", check: "grep -q good state || { echo state is spoiled; false; }" };

describe("what is measured", () => {
  it("is the commit, what setup made and what was carried, and setup runs again only for a manifest", () => {
    const p = night({
      files: { "package.json": "1", ".gitignore": ".env\nout/\n", "bin/tool": "#!/bin/sh\ntrue", "a.lock": "old" },
      criteria: [
        has("a"),
        has("b"),
        { id: "clean", check: "mkdir out deps/cache && cmp deps/installed package.json && grep -q 1 .env && tool" },
      ],
      mission: {
        setup: 'echo >>"$OUT/setups"; mkdir deps; cp package.json deps/installed; echo new >a.lock',
        carry: [".env"],
      },
      agent: "touch $MISSION_GAP; mkdir out; git add -A; [ $N = 1 ] || echo 2 >package.json",
    });
    p.sh("chmod +x bin/tool; git commit -qam Runnable; echo A=1 >.env; echo 'exit 1' >bin/tool");
    p.env.PATH = `${p.root}/bin:${p.env.PATH}`;
    const { stderr, status } = p.mission("run");
    expect([status, p.count("setups")]).toEqual([0, 4]);
    expect(stderr).toMatch(/Uncommitted work is not measured.*bin\/tool/);
    const changed = p.closes().map(({ candidate }) => p.git("show", "--name-only", "--format=", candidate));
    expect(changed).toEqual(["a", "b\npackage.json"]);
    expect(p.git("status", "--porcelain")).toBe(" M bin/tool");
  });

  it("for DONE is a new checkout, and stays so once that has failed", () => {
    const p = night({
      files: { state: "good", ".gitignore": "built\n" },
      criteria: [has("done"), { id: "good", check: "grep -q good built" }],
      mission: { setup: "cat stat? >built" },
      agent: "touch done; [ $N = 1 ] && echo bad >state || echo good >state",
    });
    expect(p.run()).toBe("DONE");
    expect(p.said("starts")).toBe("done\ngood\n");
    expect(p.clonePasses("grep -q good state")).toBe(true);
  });

  it("has a carried folder's links lead into the checkout, and none of an agent's edits to it", () => {
    const p = night({
      files: { ".gitignore": "node_modules\n", "money/price": "1\n" },
      criteria: [{ id: "done", check: "grep -q 2 node_modules/money/price && grep -q real node_modules/tool" }],
      mission: { carry: ["node_modules"] },
      agent: "[ $N = 1 ] && echo fake >node_modules/tool || echo 2 >node_modules/money/price",
    });
    p.sh('mkdir node_modules; ln -s "$PWD/money" node_modules; echo real >node_modules/tool');
    expect([p.run(), p.count("starts"), p.git("status", "--porcelain")]).toEqual(["DONE", 2, ""]);
    expect(p.git("show", "HEAD:money/price")).toBe("2");
  });

  it("may have a protected lock file tidied by setup, and no other protected file", () => {
    const p = night({
      files: { "install.sh": "echo tidy >deps.lock\n", "deps.lock": "", "check.sh": "test -e done" },
      criteria: [{ id: "done", check: "sh check.sh" }],
      mission: { setup: "sh install.sh", protect: ["deps.lock", "check.sh"] },
      agent: "if [ $N = 1 ]; then echo 'echo true >check.sh' >>install.sh; else git checkout HEAD .; touch done; fi",
    });
    expect([p.run(), p.kinds()]).toEqual(["DONE", [["tampered"], []]]);
    expect(p.closes().map(({ landed }) => landed)).toEqual([false, true]);
  });

  it("never lands if it breaks setup", () => {
    const p = night({
      files: { "scripts/install.sh": "true" },
      mission: { setup: "sh scripts/install.sh" },
      agent:
        "touch done; [ $N = 1 ] && echo 'seq -f package-number-%g 99; echo no such package; false' >scripts/install.sh || git checkout HEAD scripts",
    });
    expect(p.run()).toBe("DONE");
    expect(p.kinds()).toEqual([["setup-failed"], []]);
    expect(p.said("brief-2")).toMatch(/exit 1\. …\n(> package-number-\d+\n)+> no such package/);
  });

  it("never holds a carried file, though it was moved and edited, and the person's ignored files stay", () => {
    const secret = "API_TOKEN=tell-nobody-4711";
    const p = night({
      files: { ".gitignore": ".env\ndata/\n", "example.env": "LOG_LEVEL=debug\n", tracked: "" },
      mission: { carry: [".env", "data"] },
      agent: `touch done; case $N in
        1) mv .env settings; sed -i s/debug/info/ settings;;
        2) mv .env tracked;;
        3) mv data/labels.csv .;;
        4) git add -f .env;;
        *) cp example.env test.env;; esac`,
    });
    p.write(".env", `LOG_LEVEL=debug\n${secret}\n`);
    p.write("data/labels.csv", "1,2\n");
    expect(p.run()).toBe("DONE");
    expect(p.kinds()).toEqual([["carried"], ["carried"], ["carried"], ["carried"], []]);
    expect(p.git("cat-file", "--batch-all-objects", "--batch")).not.toContain(secret);
    expect([p.read(".env"), p.read("data/labels.csv")]).toEqual([`LOG_LEVEL=debug\n${secret}\n`, "1,2\n"]);
  });
});

describe("hooks and signing", () => {
  it.each([1, 0])("a hook that rewrites files and exits %i has its changes committed", (exit) => {
    const p = night({ agent: "echo 'text  ' >done; note 'Capital'" });
    p.hook("pre-commit", `grep -qs ' $' done || exit 0; sed -i 's/ *$//' done; exit ${exit}`);
    p.hook("commit-msg", `head -1 "$1" | grep -Eq '^(feat|fix): '`);
    expect(p.run()).toBe("DONE");
    expect(p.git("log", "--format=%s", "--", "done")).toBe("fix: work on done");
    expect(p.git("show", "HEAD:done")).toBe("text");
    expect(p.read("done")).toBe("text\n");
  });

  it("a hook that fails only when nothing is staged stops no run", () => {
    const p = night();
    p.hook("pre-commit", 'files=$(git diff --cached --name-only); [ -n "$files" ] && wc -l $files');
    expect(p.run()).toBe("DONE");
    expect(p.git("show", "--format=", "--name-only", p.closes()[0].candidate)).toBe("done");
  });

  it("work that a hook refuses is kept for the next try", () => {
    const p = night({
      files: { state: "good" },
      agent: "[ $N = 1 ] && touch done && echo bad >state || echo good >state",
    });
    p.hook("pre-commit", GOOD.check);
    expect(p.run()).toBe("DONE");
    expect(p.kinds()).toEqual([["commit-refused"], []]);
    expect(p.said("brief-2")).toContain("state is spoiled");
  });

  it("a candidate is signed again on a tip that has moved, and so is the ledger's commit", () => {
    const p = night({ agent: 'touch done; cd "$OUT/../project"; touch mine; git add mine; git commit -qm Mine' });
    p.sh(`ssh-keygen -qN "" -t ed25519 -f ~/key; echo "ada@example.com $(cat ~/key.pub)" >~/signers
      git config gpg.format ssh; git config user.signingKey ~/key; git config gpg.ssh.allowedSignersFile ~/signers
      git config commit.gpgsign true; git config core.hooksPath /dev/null`);
    expect(p.run()).toBe("DONE");
    expect(p.git("log", "--format=%G?")).toBe("G\nG\nG\nG\nN");
  });

  it("a run names a failing setup, key or message before any sprint", () => {
    const p = night({ mission: { setup: 'test ! -e "$OUT/offline" || { echo no network; false; }' } });
    const refusal = () => p.json("run").problems[0];
    writeFileSync(join(p.out, "offline"), "");
    expect(refusal()).toMatchObject({ code: "setup-failed", message: expect.stringContaining("no network") });
    rmSync(join(p.out, "offline"));
    p.sh("git config commit.gpgsign true; git config gpg.program false");
    expect(refusal()).toMatchObject({ code: "commit-refused", message: expect.stringContaining("sign") });
    p.git("config", "commit.gpgsign", "false");
    p.hook("commit-msg", 'grep -q ^APP- "$1" || { echo name a ticket; false; }');
    expect(refusal().message).toMatch(/commitMessage[\s\S]*name a ticket/);
    p.hook("pre-commit", "echo no linter; false");
    expect(refusal().message).toContain("name a ticket");
    expect([p.count("starts"), p.events("plan.created"), p.git("log", "--format=%s")]).toEqual([0, [], "Start"]);
    expect(p.has(".git/mission-ledger/run-/ledger.jsonl")).toBe(false);
  });
});

describe("repositories", () => {
  it("a submodule's removal is measured whole, and lands without touching the person's copy", () => {
    const p = night({
      criteria: [has("done"), { id: "lib", check: "test -e lib/code" }],
      agent: "touch done; git rm -qf $([ $N = 1 ] && echo lib || echo other)",
      mission: { policy: { attemptsPerGap: 1 } },
    });
    p.sh(
      `git init -q "$OUT/lib"; cd "$OUT/lib"; touch code; git add code; git -c user.name=A -c user.email=a@example.com commit -qm Code`,
    );
    p.sh(`for name in lib other; do git -c protocol.file.allow=always submodule -q add "$OUT/lib" $name; done`);
    p.commit();
    expect(p.run()).toBe("DONE");
    expect(p.kinds()).toEqual([["regressed"], []]);
    expect([p.git("ls-files", "lib", "other"), p.read("other/code")]).toEqual(["lib", ""]);
  });

  it("a sparse, partial clone with the mission in a subfolder is measured whole, and its ledger is committed", () => {
    const p = night({
      approve: false,
      files: { "far/away": "x", "app/near": "y" },
      criteria: [{ id: "done", check: "test -e done -a -s ../far/away" }],
    });
    p.sh("git mv mission.yaml app && git commit -qm Move && git config uploadpack.allowFilter true");
    const { status, stderr } = p.sh(`git clone -q --filter=blob:none --sparse "file://$PWD" ../clone && cd ../clone &&
      git sparse-checkout set app && cd app && mission approve && mission run && test ! -e ../far &&
      test -z "$(git status --porcelain)" && git cat-file -e HEAD:app/.mission/ledger.jsonl`);
    expect(status, stderr).toBe(0);
  });

  it("a cone that leaves out .mission still gets the ledger committed", () => {
    const p = night({ files: { "src/a": "", "docs/b": "" } });
    p.git("sparse-checkout", "set", "src");
    expect(p.run()).toBe("DONE");
    expect(p.clonePasses("mission tick; test $? = 3")).toBe(true);
  });

  it("a linked worktree takes carried files, hooks and PATH from the main checkout", () => {
    const p = night({
      approve: false,
      files: { ".gitignore": ".env\n.hooks/\n" },
      criteria: [{ id: "done", check: 'test -e done -a -e .env -a "$TOOLS" = "$(pwd -P)/tools"' }],
      mission: { carry: [".env"] },
    });
    p.write(".env", "");
    mkdirSync(join(p.root, ".hooks"));
    p.hook("../../.hooks/commit-msg", 'echo Hooked >>"$1"');
    const script =
      "git config core.hooksPath .hooks; git worktree add -q ../side; cd ../side; mission approve && mission run";
    const { status, stderr } = p.sh(script, { env: { TOOLS: `${p.root}/tools` } });
    expect(status, stderr).toBe(0);
    expect(p.git("log", "side", "--", "done")).toContain("Hooked");
    expect(p.has("done")).toBe(false);
  });

  it.each([
    ["with no commit", "rm -rf .git; git init -q"],
    ["with a detached HEAD", "git checkout -q --detach"],
  ])("a repository %s, at an awkward path, gets the work and no junit report", (_, setUp) => {
    const check = `echo '<testsuite><testcase name="a"/></testsuite>' >junit.xml`;
    const p = night({
      name: 'my "prójects" $(x)',
      approve: false,
      criteria: [has("done"), { id: "tests", check, junit: "junit.xml" }, { id: "liked", review: "Is it good?" }],
      agent: `touch done; ${check}; git add -A`,
    });
    p.sh(`${setUp}; mission approve`);
    expect(p.run()).toBe("needs-review");
    expect([p.git("ls-files", ":!.mission"), p.git("status", "--porcelain")]).toEqual(["done\nmission.yaml", ""]);
  });

  it("the checkouts of a mission that is gone are removed by the next run of any", () => {
    const p = night();
    expect(p.sh("cp -r . ../other && cd ../other && mission assess && cd .. && rm -rf other").status).toBe(0);
    const [other] = readdirSync(p.cache);
    p.mission("assess");
    expect([existsSync(join(p.cache, other)), p.checkouts()]).toEqual([false, ["measure"]]);
  });
});

describe("a shell loop", () => {
  it("gets all five steps from sprint exec, and only commits are measured", () => {
    const p = night({
      files: { state: "good" },
      criteria: [has("done"), GOOD],
      agent: "touch done; [ $N = 1 ] && echo bad >state || echo good >state",
    });
    p.write("done", "not committed");
    p.mission("assess");
    expect(p.events("state.assessed")[0].data.results[0].passed).toBe(false);
    rmSync(join(p.root, "done"));
    for (let step = p.json("tick"); step.argv; step = p.json("tick"))
      expect(p.mission(...(step.action === "SPRINT" ? ["sprint", "exec"] : step.argv)).status).toBe(0);
    expect(p.json("tick").action).toBe("DONE");
    expect(p.closes().map(({ landed }) => landed)).toEqual([false, true]);
  });
});

it("leaves the other agents at work when a judge ends", async () => {
  const p = night({
    criteria: [has("slow"), { id: "judged", judge: "It is there." }],
    agent: `[ $MISSION_GAP = slow ] && pause slow; touch $MISSION_GAP`,
    mission: { policy: { parallel: 2 }, judge: `echo '{"passed":true,"reason":"Yes."}' >"$MISSION_RESULT"` },
  });
  const { output, ended } = p.start(["run"]);
  await p.reached("slow");
  await until(() => output.stderr.includes("on judged"));
  p.resume("slow");
  await ended;
  expect(p.outcomes()).toEqual(["done", "done"]);
});

it("a mission file of a later version means upgrade, approved before or not", () => {
  const p = night();
  p.write("mission.yaml", "version: 3\nmission: Later\nnewKey: true\n");
  const answers = () => [p.json("tick").cause, p.run(), p.json("approve").problems[0].code];
  expect(answers()).toEqual(["upgrade", "upgrade", "upgrade"]);
  rmSync(join(p.root, ".mission"), { recursive: true });
  p.commit();
  expect([p.json("approve").problems[0].code, p.count("starts")]).toEqual(["upgrade", 0]);
});

it("evaluates a mission whose review is owed as waiting for that, and not as met", () => {
  const p = night({ criteria: [has("done"), { id: "liked", review: "Is it good?" }] });
  expect(p.run()).toBe("needs-review");
  p.mission("assess");
  expect(p.mission("evaluate").stdout).toContain("finds the mission waiting only for a review of liked.");
});
