import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { isRunning } from "../../../test/support/processes.ts";
import { project, until } from "../../../test/support/project.ts";

const criteria = [{ id: "a", check: "test -f a" }];

/** The first sprint leaves work, a child and a daemon, and hangs. The second finishes. */
async function hungNight({ before = "", policy, args = [] } = {}) {
  const agent = `test -f $OUT/pids && touch a && exit
    ${before}
    echo half > work
    sleep 300 & child=$!
    setsid sleep 300 & daemon=$!
    echo $$ $child $daemon > $OUT/pids.tmp; mv $OUT/pids.tmp $OUT/pids
    wait`;
  const night = project({ files: { pinned: "right" }, mission: { criteria, agent, protect: ["pinned"], policy } });
  const run = night.start(["run", ...args]);
  await until(() => night.has("../out/pids"));
  return { night, run, pids: night.read("../out/pids").trim().split(" ") };
}

describe("a run", () => {
  it.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])("ends the agent and all that it started on %s, and aborts the sprint", async (signal, status) => {
    const { night, run, pids } = await hungNight();
    expect(night.json("run").problems[0].code).toBe("already-running");
    run.child.kill(signal);
    expect((await run.ended).status).toBe(status);
    expect(pids.filter(isRunning)).toEqual([]);
    expect(night.outcomes()).toEqual(["aborted"]);
    expect(night.mission("run").status).toBe(0);
  });

  it("takes a hang-up of its terminal as an interrupt", async () => {
    const night = project({
      mission: { criteria, agent: "echo $PPID $$ > $OUT/p; mv $OUT/p $OUT/pids; exec sleep 300" },
    });
    night.sh("script -qec 'mission run' /dev/null >/dev/null 2>&1 </dev/null &", {
      env: { TERM: "xterm", SHELL: "/bin/sh" },
    });
    await until(() => night.has("../out/pids"));
    const [runner, agent] = night.read("../out/pids").trim().split(" ").map(Number);
    process.kill(runner, "SIGHUP");
    await until(() => !isRunning(runner));
    expect([isRunning(agent), night.outcomes()]).toEqual([false, ["aborted"]]);
  });

  it("after SIGKILL, ends the agent left behind, closes its sprint at once and goes on", async () => {
    const { night, run, pids } = await hungNight({ before: `echo '{"usd":2}' > "$MISSION_RESULT"` });
    run.child.kill("SIGKILL");
    await run.ended;
    expect(pids.filter(isRunning)).toEqual(pids);
    expect(night.json("run")).toMatchObject({ status: 0, spent: { sprints: 2, usd: 2 } });
    expect(pids.filter(isRunning)).toEqual([]);
    expect([night.outcomes(), night.git("show", "HEAD:work")]).toEqual([["aborted", "done"], "half"]);
  });

  it("refuses to start in the middle of a person's rebase", () => {
    const night = project({ mission: { criteria, agent: "touch a" } });
    night.sh("git add -A; git commit -qm approved; GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -i HEAD~1");
    expect(night.json("run").problems).toMatchObject([
      { code: "checkout-busy", message: expect.stringContaining("rebase") },
    ]);
  });

  it("charges no try for a sprint that the machine slept through", async () => {
    const { night, run } = await hungNight({ policy: { sprintTimeout: "4s", attemptsPerGap: 1 } });
    run.child.kill("SIGSTOP");
    await sleep(4000);
    run.child.kill("SIGCONT");
    await run.ended;
    expect(night.events("sprint.closed")[0].data).toMatchObject({
      outcome: "aborted",
      findings: [{ kind: "cut-short", detail: expect.stringContaining("slept") }],
    });
    expect(night.has("a")).toBe(true);
  });

  it("warns of a person's uncommitted work, but not of the mission file or a log, and notifies at the end", () => {
    const night = project({ mission: { criteria, agent: "touch a" } });
    night.sh("touch draft night.log; echo '# tonight' >> mission.yaml");
    expect(night.mission("run", "--notify", "cat > $OUT/last")).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/see\sit:\sdraft\./),
    });
    expect(JSON.parse(night.read("../out/last")).action).toBe("DONE");
  });

  it.each(["sed -i '$d' .mission/ledger.jsonl", "rm -r .mission .git/mission-ledger"])(
    "won't start on a ledger that lost committed events by `%s`",
    (loss) => {
      const night = project({ mission: { criteria, agent: "touch a" } });
      night.sh(`mission run; ${loss}`);
      expect(night.json("run")).toMatchObject({ status: 2, step: { cause: "ledger-damaged", hint: "mission repair" } });
    },
  );

  it("commits where git has no identity and no commit yet", () => {
    const night = project({ git: false, approve: false, mission: { criteria, agent: "touch a" } });
    night.write("../.gitconfig", "[user]\nuseConfigOnly = true\n");
    night.git("init", "--quiet");
    night.mission("approve");
    expect(night.mission("run").status).toBe(0);
    expect([night.git("log", "-1", "--format=%an"), night.git("status", "--porcelain")]).toEqual([
      "mission-ledger",
      "",
    ]);
  });

  it("works from a subfolder of a mission that is itself in a subfolder, with spaces and accents", () => {
    const night = project({ name: "mön projet (été)", files: { "sous dossier/src/é.txt": "" } });
    night.write(
      "sous dossier/mission.yaml",
      "mission: x\ncriteria: [{id: a, check: test -f a}]\nprotect: [src]\nagent: touch a '../à côté'\n",
    );
    night.mission("-C", "sous dossier/src", "approve");
    expect(night.mission("run", "-C", "sous dossier").status).toBe(0);
    expect(night.git("status", "--porcelain")).toBe("");
    expect(Object.keys(JSON.parse(night.read("sous dossier/.mission/ledger.jsonl").split("\n")[0]).data.pins)).toEqual([
      "src/é.txt",
    ]);
  });

  it("refuses before the first sprint if there is no agent", () => {
    const night = project({ mission: { criteria } });
    expect(night.json("run").problems[0].code).toBe("no-agent");
    expect(night.json("tick").argv).toEqual(["sprint", "start"]);
    expect(night.events("plan.created")).toEqual([]);
    expect(night.json("sprint", "exec", "--", "touch", "a").events).toContainEqual(
      expect.objectContaining({ data: expect.objectContaining({ landed: true }) }),
    );
  });
});

it("spends neither memory nor disk on a check that prints a gigabyte", () => {
  const measure =
    "echo >> $OUT/runs; test $(wc -l < $OUT/runs) -lt 3 || head -c 1000000000 /dev/zero; echo; grep VmHWM /proc/$PPID/status > $OUT/peak; echo 7";
  const night = project({ mission: { criteria: [{ id: "loud", measure, target: "== 7" }] } });
  expect(night.json("assess").events[0].data.results).toMatchObject([{ passed: true, value: 7 }]);
  expect(Number(/\d+/.exec(night.read("../out/peak")))).toBeLessThan(250_000);
  expect(statSync(join(night.root, ".mission/local/checks/loud.log")).size).toBeLessThan(600_000);
});
