import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { ending, has, night } from "../../../test/support/checkouts.ts";
import { enter } from "../../../test/support/nights.ts";
import { runMission } from "../src/index.ts";

/** Each stage runs `script` the first time that it meets the agent's work. */
function staged(stage, script, { mission, ...options } = {}) {
  const at = (name) =>
    name === stage ? `if [ -e done ] && mkdir "$OUT/once" 2>/dev/null; then . "$OUT/lib.sh"; ${script}; fi` : "true";
  const judge = `${at("judge")}; echo '{"passed":true,"reason":"Fine"}'`;
  const p = night({
    agent: `touch done package.json; echo work >work; yes | head -c 900000 >large; note Done; ${at("agent")}`,
    criteria: [
      stage === "judge" ? { id: "done", judge: "It is done" } : { id: "done", check: `${at("check")}; test -e done` },
    ],
    mission: { setup: at("setup"), budget: { sprints: 1 }, ...(stage === "judge" && { judge }), ...mission },
    ...options,
  });
  p.hook("pre-commit", at("hook"));
  return p;
}

function expectPaidOnce(p) {
  expect(p.count("starts")).toBe(1);
  expect(p.git("show", "HEAD:work")).toBe("work");
  expect(p.json("status").spent).toMatchObject({ usd: 1 });
}

async function stopped(p, signal, args = ["run"]) {
  const run = p.start(args);
  await p.reached("stage");
  run.child.kill(signal);
  return run.ended;
}

describe("a sprint whose agent has finished", () => {
  it.each([
    ["hook", "SIGINT", 130],
    ["setup", "SIGTERM", 143],
    ["check", "SIGINT", 130],
    ["judge", "SIGTERM", 143],
  ])("is measured by the next run, if its %s is cut off by %s", async (stage, signal, status) => {
    const p = staged(stage, "pause stage");
    expect((await stopped(p, signal, ["run", "--notify", "cat >$OUT/told"])).status).toBe(status);
    expect(JSON.parse(p.said("told"))).toMatchObject({ action: "BLOCKED", cause: "interrupted" });
    expect(p.run()).toBe("DONE");
    expect(p.closes()).toMatchObject([{ outcome: "done", landed: true, note: "Done" }]);
    expectPaidOnce(p);
  });

  it("is waited for while its runner lives, and no longer, whatever process has that one's id", async () => {
    const p = staged("check", "pause stage");
    const run = p.start(["run"]);
    await p.reached("stage");
    expect(p.json("tick", "--peek").action).toBe("WAIT");
    run.child.kill("SIGKILL");
    await once(run.child, "exit");
    p.sh(`sed -i 's/^{/{"pid":${process.pid},/; s/"pid":${run.child.pid},//' .git/mission-ledger/run-/open/*.json`);
    expect(p.json("tick", "--peek").action).toBe("ASSESS");
    expect(p.run()).toBe("DONE");
    expectPaidOnce(p);
  });

  it("sends home only the files in LFS that its commit names", () => {
    const store = (text) =>
      `id=$(printf ${text} | sha256sum | cut -c1-64); at=.git/lfs/objects/$(echo $id | cut -c1-2)/$(echo $id | cut -c3-4); mkdir -p $at; printf ${text} >$at/$id`;
    const p = night({ agent: "touch done", files: { ".gitattributes": "done filter=big" } });
    const inCheckout = `[ "$PWD" = "${p.root}" ] && exec cat; ${store("stray")}; ${store("wanted")}`;
    p.git("config", "filter.big.clean", `${inCheckout}; echo "oid sha256:$id"`);
    expect(p.run()).toBe("DONE");
    expect(p.sh("cat .git/lfs/objects/*/*/*").stdout).toBe("wanted");
  });

  it("is not lost if the cache is deleted after its commit was cut off", async () => {
    const p = staged("hook", "pause stage", { mission: { budget: { sprints: 2 } } });
    await stopped(p, "SIGINT");
    rmSync(p.cache, { recursive: true });
    expect(p.run()).toBe("DONE");
    expectPaidOnce(p);
  });

  it("doesn't expire in a shell loop", async () => {
    const p = staged("check", "pause stage");
    for (let step = p.json("tick"); step.action !== "SPRINT"; step = p.json("tick")) p.mission(...step.argv);
    await stopped(p, "SIGKILL", ["sprint", "exec"]);
    const later = ["--now", new Date(Date.now() + 48 * 3_600_000).toISOString()];
    for (let step = p.json("tick", ...later); step.argv; step = p.json("tick", ...later))
      expect(p.mission(...step.argv, ...later).status).toBe(0);
    expect(p.outcomes()).toEqual(["done"]);
    expectPaidOnce(p);
  });

  it("is taken up by the next sprint, with its cost, if someone closes it as aborted", async () => {
    const p = staged("check", "pause stage");
    await stopped(p, "SIGKILL");
    p.mission("sprint", "close", "--outcome", "aborted");
    expect(p.run()).toBe("DONE");
    expect(p.outcomes()).toEqual(["aborted", "done"]);
    expectPaidOnce(p);
  });
});

it.each([
  ["an approval", "echo 'budget: { sprints: 9 }' >>mission.yaml; mission approve"],
  ["a new baseline", "mission baseline new --reason Moved"],
])("after %s during a sprint that then conflicts, the next try starts from its work", async (_, steer) => {
  const p = night({
    files: { shared: "start\n" },
    criteria: [has("done")],
    agent: `if [ $N = 1 ]; then echo work >work; echo agent >shared; pause agent; else echo both >shared; touch done; fi`,
  });
  const run = p.start(["run", "--json"]);
  await p.reached("agent");
  expect(p.sh(`echo person >shared; git commit -qm Mine shared; ${steer}`)).toMatchObject({ status: 0 });
  p.resume("agent");
  expect(ending(await run.ended)).toBe("DONE");
  expect([p.kinds()[0], p.git("show", "HEAD:work")]).toEqual([["conflict"], "work"]);
});

describe("a function as the agent", () => {
  it("keeps its checkout while it winds down, and what it costs by then counts", async () => {
    const p = night({ mission: { policy: { sprintTimeout: "3s" } } });
    enter(p);
    const places = [];
    let windDown = () => undefined;
    const agent = async (_, { directory, signal, spend }) => {
      places.push(directory);
      if (places.length === 1) {
        spend({ usd: 1 });
        await once(signal, "abort");
        await new Promise((resolve) => (windDown = resolve));
        writeFileSync(join(directory, "late"), "");
        return { usd: 3 };
      }
      windDown();
      await sleep(0);
      writeFileSync(join(directory, "done"), "");
    };
    expect(await runMission({ directory: p.root, agent })).toMatchObject({ action: "DONE" });
    expect([new Set(places).size, p.has("late")]).toEqual([2, false]);
    expect(p.closes().map(({ usage }) => usage.usd)).toEqual([1, 2]);
  });

  it("has what it spent counted, though its process is killed", () => {
    const p = night();
    const program = `import { runMission } from "${new URL("../../../dist/lib/runner.js", import.meta.url)}";
      await runMission({ directory: ".", agent(_, { spend }) {
        spend({ usd: 2, tokens: 10 }); spend({ usd: 0.5 }); process.kill(process.pid, "SIGKILL");
      } });`;
    p.exec(process.execPath, ["--input-type=module", "--eval", program]);
    expect(p.run()).toBe("DONE");
    expect(p.closes()[0]).toMatchObject({ interrupted: true, usage: { usd: 2.5, tokens: 10 } });
  });
});

it.runIf(process.platform === "linux")("the runner is not named node", () => {
  const p = night({ mission: { agent: 'cat /proc/$PPID/comm >"$OUT/name"; touch done' } });
  expect([p.run(), p.said("name")]).toEqual(["DONE", "mission run\n"]);
});

const canMount = spawnSync("unshare", ["-Urm", "mount", "-t", "tmpfs", "small", "/tmp"]).status === 0;

describe.runIf(canMount)("a disk that fills", () => {
  const FILL = 'cat /dev/zero >"$SMALL/filler"';
  const PLACES = {
    cache: 'export XDG_CACHE_HOME="$SMALL"',
    tmp: 'export TMPDIR="$SMALL"',
    repository: 'cp -a . "$SMALL/project"; cd "$SMALL/project"',
  };

  it.each([
    ["cache", "agent", `${FILL}; true`],
    ["cache", "hook", `${FILL}; exit 1`],
    ["cache", "setup", `${FILL}; exit 1`],
    ["cache", "check", `${FILL}; rm "$SMALL/filler"; exit 1`],
    ["tmp", "check", `${FILL}; exit 1`],
    ["repository", "agent", `${FILL}; true`],
    ["repository", "hook", `${FILL}; true`],
    ["repository", "check", `${FILL}; true`],
    // There is room for all but the work itself, so git stops half-way through landing it.
    ["repository", "check", `${FILL} 2>&-; truncate -s -400K "$SMALL/filler"`],
  ])("under the %s, in the %s, stops the run and loses nothing: %s", (place, stage, script) => {
    const p = staged(stage, script);
    const { stderr } = p.exec("unshare", [
      "-Urm",
      "sh",
      "-c",
      `export SMALL="$HOME/small"; mkdir "$SMALL"
      mount -t tmpfs -o size=8m small "$SMALL"; ${PLACES[place]}
      mission run --json >"$OUT/first"; rm -f "$SMALL/filler"; mission run --json >"$OUT/second"
      git show HEAD:work >"$OUT/work"; git status --porcelain >>"$OUT/work"; mission verify >&2 || echo damaged >>"$OUT/work"`,
    ]);
    expect(JSON.parse(p.said("first")).problems, stderr).toMatchObject([
      { code: "disk-full", message: expect.stringContaining(`holds ${p.home}/small`) },
    ]);
    expect(JSON.parse(p.said("second")), stderr).toMatchObject({
      step: { action: "DONE" },
      spent: { sprints: 1, usd: 1 },
    });
    expect([p.count("starts"), p.said("work")]).toEqual([1, "work\n"]);
  });
});
