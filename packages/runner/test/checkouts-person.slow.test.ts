import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { ending, has, night } from "../../../test/support/checkouts.ts";
import { until } from "../../../test/support/project.ts";

const GOOD = { id: "good", check: "grep -q good state" };
const PAUSED = "[ $N = 1 ] && pause agent; touch $MISSION_GAP; note Did";

async function started(p, at = "agent") {
  const run = p.start(["run", "--json"]);
  await p.reached(at);
  return run;
}

describe("the person's checkout", () => {
  it("stays clean during a run, for stash, rebase and amend, and every command finds the ledger", async () => {
    const p = night({
      files: { mine: "1" },
      criteria: [has("a"), has("b")],
      agent: `mission status --json >"$OUT/status"; echo $MISSION_SPRINT >"$OUT/sprint"; ${PAUSED}`,
    });
    const run = await started(p);
    expect(p.git("status", "--porcelain")).toBe("");
    expect(p.said("status")).toContain(p.said("sprint").trim());
    expect([p.json("tick").action, p.mission("hint", "Mind the gap").status]).toEqual(["WAIT", 0]);
    const busy = `echo 2 >mine; git stash -q; git commit -q --amend -m Amended; git rebase -q --force-rebase --root
      git reflog expire --expire=now HEAD main; git gc -q --prune=now; git stash pop -q; echo 3 >staged; git add staged
      git clean -qfdx`;
    expect(p.exec("sh", ["-ec", busy])).toMatchObject({ status: 0 });
    p.resume("agent");
    expect(ending(await run.ended)).toBe("DONE");
    expect([p.git("status", "--porcelain"), p.count("starts")]).toEqual([" M mine\nA  staged", 2]);
    expect(p.said("brief-2")).toContain("Mind the gap");
    expect(p.clonePasses("test ! -e staged && mission audit --recheck")).toBe(true);
  });

  it("gets every object of work that an earlier clone in the same place had too", () => {
    const p = night({ agent: "echo same >done" });
    expect(p.sh('cp -R . "$OUT/before"').status).toBe(0);
    expect(p.run()).toBe("DONE");
    expect(p.sh('rm -rf ./* .git .mission && cp -R "$OUT/before/." .').status).toBe(0);
    expect([p.run(), p.count("starts"), p.sh("git fsck").status]).toEqual(["DONE", 2, 0]);
  });

  it("a commit of theirs is measured first, so no candidate is blamed for it", async () => {
    const p = night({
      files: { state: "good" },
      criteria: [has("done"), GOOD],
      agent: "[ $N = 1 ] && pause agent; [ $N = 1 ] && touch done || echo good >state",
    });
    const run = await started(p);
    p.write("state", "bad");
    p.commit();
    p.resume("agent");
    expect(ending(await run.ended)).toBe("DONE");
    expect([p.closes().map(({ landed }) => landed), p.said("starts")]).toEqual([[true, true], "done\ngood\n"]);
    expect(p.mission("audit").status).toBe(0);
  });

  it("keeps what they save while a harmful sprint is measured", async () => {
    const p = night({
      files: { state: "good", mine: "old" },
      criteria: [has("done"), { id: "good", check: '. "$OUT/lib.sh"; grep -q good state || { pause check; false; }' }],
      agent: "touch done; [ $N = 1 ] && echo bad >state || git checkout HEAD state",
    });
    const run = await started(p, "check");
    p.sh("echo edited >mine; echo new >notes");
    p.resume("check");
    expect(ending(await run.ended)).toBe("DONE");
    expect([p.kinds(), p.read("mine"), p.read("notes")]).toEqual([[["regressed"], []], "edited\n", "new\n"]);
  });

  it("after a conflict with their commit, the next try gets markers and the file's name", async () => {
    const p = night({
      files: { shared: "old\n" },
      agent: `case $N in 1) pause agent; touch done; echo agent >shared;; 2) cp shared "$OUT/seen";; *) echo both >shared;; esac`,
      mission: { policy: { attemptsPerGap: 3 } },
    });
    const run = await started(p);
    p.write("shared", "person\n");
    p.commit();
    p.resume("agent");
    expect(ending(await run.ended)).toBe("DONE");
    expect(p.kinds()).toEqual([["conflict"], ["conflict"], []]);
    expect(p.said("seen")).toMatch(/^<{7} .*\nperson\n={7}\nagent\n>{7} /);
    expect(p.said("brief-2")).toContain("shared");
    expect([p.read("shared"), p.has("done")]).toEqual(["both\n", true]);
  });

  it.concurrent.for([
    ["an edit", "echo mine >tracked; git config merge.autoStash true", "git checkout -q tracked"],
    ["an ignored file", "echo mine >done", "rm done"],
    ["another branch", "git switch -q --orphan other", "git switch -q main"],
  ])("%s in the way blocks, and the next run lands the same work", async ([, getInTheWay, makeWay], context) => {
    const p = night({
      files: { tracked: "", ".gitignore": "done" },
      agent: `${PAUSED}; git add -f done; echo work >tracked`,
      context,
    });
    const run = await started(p);
    p.sh(getInTheWay);
    const look = () => p.sh("git status --porcelain; git stash list; ls; cat tracked done").stdout;
    const [before, began] = [look(), Date.now()];
    p.resume("agent");
    context.expect(ending(await run.ended)).toBe("checkout-busy");
    context.expect(Date.now() - began).toBeGreaterThan(30_000);
    context.expect([look(), p.json("tick").cause]).toEqual([before, "checkout-busy"]);
    p.sh(makeWay);
    context.expect([p.run(), p.count("starts"), p.git("status", "--porcelain")]).toEqual(["DONE", 1, ""]);
    context.expect(p.closes()).toMatchObject([{ landed: true, usage: { usd: 1 } }]);
    context.expect(p.mission("audit").status).toBe(0);
  });

  it("may leave the branch while the run is still setting up", async () => {
    const p = night({ agent: PAUSED, mission: { setup: '. "$OUT/lib.sh"; pause setup' } });
    p.commit();
    const run = await started(p, "setup");
    p.git("switch", "-q", "--orphan", "other");
    p.resume("setup");
    await p.reached("agent");
    expect(p.git("status", "--porcelain")).toBe("");
    p.git("switch", "-q", "main");
    p.resume("agent");
    expect([ending(await run.ended), p.git("status", "--porcelain")]).toEqual(["DONE", ""]);
  });

  it("an edit to mission.yaml is not committed, and waits for approve", async () => {
    const p = night({ criteria: [has("a"), has("b")], agent: PAUSED });
    const run = await started(p);
    const approved = p.read("mission.yaml");
    p.write("mission.yaml", "criteria: [");
    p.resume("agent");
    expect(ending(await run.ended)).toBe("unapproved");
    expect([p.has("b"), p.git("status", "--porcelain")]).toEqual([true, " M mission.yaml"]);
    p.write("mission.yaml", `${approved}# A remark\n`);
    expect([p.run(), p.git("status", "--porcelain")]).toEqual(["DONE", " M mission.yaml"]);
  });

  it("approve pins the commit, and refuses while a protected file is uncommitted", () => {
    const p = night({
      approve: false,
      files: { "test/a": "", ".gitignore": "*.local\n" },
      mission: { protect: ["test/**", "*.local"] },
    });
    for (const [dirty, clean] of [
      ["echo >test/a", "git checkout test"],
      ["rm test/a", "git checkout test"],
      ["touch test/b", "rm test/b; touch other my.local"],
    ]) {
      p.sh(dirty);
      expect(p.json("approve").problems[0].code).toBe("dirty-tree");
      p.sh(clean);
    }
    expect(p.mission("approve").status).toBe(0);
    expect(Object.keys(p.events("baseline.set")[0].data.pins)).toEqual(["test/a"]);
    p.sh(`echo '[{"criterion":"done","passed":true}]' | mission assess --results -`);
    expect(p.events("state.assessed")[0].data).toMatchObject({ commit: p.git("rev-parse", "HEAD") });
  });

  it("sprintTimeout bounds the agent alone", async () => {
    const p = night({
      criteria: [{ id: "done", check: '. "$OUT/lib.sh"; test -e done && pause check' }],
      mission: { policy: { sprintTimeout: "2s" } },
    });
    const run = await started(p, "check");
    await sleep(2000);
    expect(p.json("tick").action).toBe("WAIT");
    p.resume("check");
    expect([ending(await run.ended), p.outcomes()]).toEqual(["DONE", ["done"]]);
  });
});

describe("a kill", () => {
  const once = (name) => `. "$OUT/lib.sh"; [ -e "$OUT/at-${name}" ] || pause ${name}`;

  it("at each stage after the agent's is finished from there, and nothing is paid for twice", async () => {
    const p = night({
      files: { z: "old", ".gitattributes": "z filter=slow\n" },
      criteria: [{ id: "done", check: `test -e done && { ${once("check")}; }` }],
      agent: "touch done; echo new >z; note Did",
    });
    p.hook("pre-commit", `test -e done || exit 0; ${once("hook")}`);
    // It stops git at home after it has written `done`, and before it has written `z`.
    const atHome = `if [ "$PWD" = "${p.root}" ]; then echo $PPID >"$OUT/git"; ${once("landing")}; fi; cat`;
    p.git("config", "filter.slow.smudge", atHome);
    for (const stage of ["hook", "check", "landing"]) {
      const run = await started(p, stage);
      run.child.kill("SIGKILL");
      await run.ended;
    }
    process.kill(Number(p.said("git")), "SIGKILL");
    expect([p.has("done"), p.has(".git/index.lock")]).toEqual([true, true]);
    expect([p.run(), p.count("starts"), p.read("z"), p.git("status", "--porcelain")]).toEqual(["DONE", 1, "new\n", ""]);
    expect(p.closes()).toMatchObject([{ landed: true, note: "Did", usage: { usd: 1 } }]);
    expect(p.clonePasses("mission audit")).toBe(true);
  });

  it("during the agent's work keeps that work, and no event is lost with the ledger at home", async () => {
    const p = night({ agent: "if [ $N = 1 ]; then touch half; pause agent; else mv half done; fi" });
    const run = await started(p);
    run.child.kill("SIGKILL");
    await run.ended;
    p.write(".mission/ledger.jsonl", "<<<<<<< HEAD\n");
    rmSync(join(p.root, ".mission/local"), { recursive: true });
    expect(p.run()).toBe("DONE");
    expect(p.closes()).toMatchObject([{ interrupted: true, landed: false }, { landed: true }]);
    expect([p.mission("audit").status, p.git("status", "--porcelain")]).toEqual([0, ""]);
  });
});

describe("parallel sprints", () => {
  const GAPS = ["a", "b", "c", "d"];
  const four = (agent, options = {}) =>
    night({ criteria: GAPS.map(has), agent, mission: { policy: { parallel: 4 } }, ...options });
  const TOGETHER = `[ -e "$OUT/at-$MISSION_GAP" ] || { echo $MISSION_GAP >$MISSION_GAP.half; pause $MISSION_GAP; }`;
  async function allStarted(p) {
    const run = p.start(["run", "--json"]);
    for (const gap of GAPS) await p.reached(gap);
    return run;
  }

  it("confirm from nothing, though one was closed by hand while another landed", async () => {
    const p = night({
      agent: "[ $MISSION_GAP = b ] && pause b; touch a b",
      criteria: [{ id: "a", check: '. "$OUT/lib.sh"; pwd >>"$OUT/measured"; test -e a && pause check' }, has("b")],
      mission: { policy: { parallel: 2 } },
    });
    const { ended } = p.start(["run"]);
    await Promise.all([p.reached("b"), p.reached("check")]);
    p.mission("sprint", "close");
    // The runner ends that agent, and its sprint queues behind the one being measured.
    await sleep(3000);
    p.resume("check");
    await ended;
    expect(p.json("tick").action).toBe("DONE");
    expect(p.said("measured").trim().split("\n").at(-1)).toContain("/fresh-");
  });

  it("never land two changes that fail together, and a conflict is mended by the next try", async () => {
    const p = four(
      `first=$([ -e "$OUT/at-$MISSION_GAP" ] || echo yes); ${TOGETHER}; touch $MISSION_GAP
      case $MISSION_GAP$first in [ab]yes) touch uses-port-$MISSION_GAP;; [ab]) rm uses-port-$MISSION_GAP;;
        [cd]yes) echo $MISSION_GAP >>list;; *) sed -i '/^[<=>]/d' list;; esac`,
      {
        files: { list: "start\n" },
        criteria: [...GAPS.map(has), { id: "port", check: "test ! -e uses-port-a -o ! -e uses-port-b" }],
      },
    );
    const run = await allStarted(p);
    GAPS.forEach(p.resume);
    expect(ending(await run.ended)).toBe("DONE");
    expect(p.kinds().flat().sort()).toEqual(["conflict", "regressed"]);
    expect(p.read("list").split("\n").sort()).toEqual(["", "c", "d", "start"]);
    expect(p.git("log", "--format=%h", "--", "uses-port-a", "uses-port-b").split("\n")).toHaveLength(1);
    expect([p.checkouts().length, p.mission("audit").status]).toEqual([5, 0]);
  });

  it.each(["SIGINT", "SIGKILL"])("are all kept after %s, and go on from their work", async (signal) => {
    const p = four(`${TOGETHER}; mv $MISSION_GAP.half $MISSION_GAP`);
    const run = await allStarted(p);
    run.child.kill(signal);
    expect((await run.ended).status).toBe(signal === "SIGINT" ? 130 : null);
    expect(p.run()).toBe("DONE");
    const closes = p.closes().map(({ interrupted, landed }) => (interrupted ? "interrupted" : landed));
    expect(closes).toEqual([...GAPS.map(() => "interrupted"), ...GAPS.map(() => true)]);
    expect(p.mission("audit").status).toBe(0);
  });

  it("that wait for their turn to land outlive a kill, and all land before a stop", async () => {
    const p = four(`${TOGETHER}; touch $MISSION_GAP`, {
      criteria: [...GAPS.map(has), { id: "slow", check: '. "$OUT/lib.sh"; test ! -e "$OUT/go-a" || pause check' }],
    });
    const run = await allStarted(p);
    p.mission("stop");
    GAPS.forEach(p.resume);
    await p.reached("check");
    await until(() => p.git("for-each-ref", "refs/mission/*/candidates/*").split("\n").length === 4);
    run.child.kill("SIGKILL");
    await run.ended;
    p.resume("check");
    expect([p.run(), p.count("starts"), GAPS.every(p.has)]).toEqual(["stopped", 4, true]);
    expect(p.git("status", "--porcelain")).toBe("");
  });
});

it("starts no night on a branch that the ledger followed the person to, and the mission file didn't", () => {
  const p = night();
  p.sh("git switch -qc side; git rm -q mission.yaml; git commit -qm Elsewhere");
  const look = () => p.sh("git rev-parse main side; git status --porcelain").stdout;
  const before = look();
  expect(before).toContain("?? .mission/");
  expect([p.run(), p.count("starts"), look()]).toEqual(["no-mission", 0, before]);
  p.sh("git switch -q main");
  expect(p.run()).toBe("DONE");
});

it("says that its branch was renamed, and the next run lands the same work there", async () => {
  const p = night({ agent: PAUSED });
  const run = await started(p);
  p.sh("git branch -m trunk");
  p.resume("agent");
  expect(ending(await run.ended)).toBe("checkout-busy");
  expect([p.run(), p.count("starts"), p.git("ls-tree", "--name-only", "trunk", "done")]).toEqual(["DONE", 1, "done"]);
});
