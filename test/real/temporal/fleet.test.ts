import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { missionSignals, missionStatus } from "mission-ledger/temporal/workflow";
import { expect, it, onTestFinished } from "vitest";
import { project, scratch } from "../../support/project.ts";
import { eventually, useServers } from "./harness.ts";

const servers = useServers();

it("ends 50 missions rightly on two workers, one of them killed mid-sprint", { timeout: 600_000 }, async () => {
  const folder = scratch();
  const [doomed, survivor] = await Promise.all(
    [0, 1].map(async () => {
      const args = [servers.address, servers.url, servers.bundle, folder];
      const worker = fork(new URL("worker.mjs", import.meta.url), args, { execArgv: [] });
      onTestFinished(() => void worker.kill("SIGKILL"));
      await once(worker, "message");
      return worker;
    }),
  );
  const log = join(folder, "agents");
  const agents = () => (existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1).map(JSON.parse) : []);

  // Every fifth mission has a criterion that no sprint meets, whatever its agent says.
  const missions = Array.from({ length: 50 }, (_, index) => ({
    name: `mission-${index}`,
    gaps: index % 5 === 0 ? ["tests", "impossible"] : ["tests", "lint", "types"],
  }));
  const policy = { rounds: 1, attemptsPerGap: 3 };
  const starting = Promise.all(
    missions.map(({ name, gaps }) =>
      servers.client.workflow.signalWithStart("missionWorkflow", {
        workflowId: name,
        taskQueue: "fleet",
        args: [{ heartbeatTimeoutMs: 15_000 }],
        signal: missionSignals.approve,
        signalArgs: [{ by: "Ada", mission: { mission: name, criteria: gaps.map((id) => ({ id })), policy } }],
      }),
    ),
  );
  await eventually(() => agents().filter(({ worker }) => worker === doomed.pid).length >= 5, "the first sprints", 240);
  doomed.send("hang");
  const caught = (when) => agents().filter(({ hangs }) => hangs === when).length;
  // An agent logs its call before its fix, so the last of these may not have made it yet.
  await eventually(() => caught("before its fix") >= 2 && caught("after its fix") >= 3, "sprints to be caught in");
  doomed.kill("SIGKILL");

  const handles = await starting;
  const repo = project({ git: false });
  const lost = [];
  for (const [index, { name, gaps }] of missions.entries()) {
    const handle = handles[index];
    const isPossible = !gaps.includes("impossible");
    if (!isPossible) {
      await eventually(async () => (await handle.query(missionStatus))?.step.cause === "gaps-held", name, 300);
      await handle.signal(missionSignals.stop, { by: "Ada" });
    }
    expect(await handle.result()).toMatchObject(isPossible ? { action: "DONE" } : { cause: "stopped" });
    for (const gap of gaps) expect(existsSync(join(folder, `${name}.${gap}`))).toBe(gap !== "impossible");

    const events = await (await servers.open(name)).events();
    const of = (type) => events.filter((event) => event.type === type);
    const closed = of("sprint.closed").map(({ data }) => data);
    expect(closed.map(({ sprint }) => sprint)).toEqual(of("plan.created").map(({ id }) => id));
    // One at the start, one after each sprint, and one to confirm.
    const worked = closed.filter(({ outcome }) => outcome !== "skipped").length;
    expect(of("state.assessed")).toHaveLength(1 + worked + Number(isPossible));
    expect([of("mission.approved").length, of("goal.retired").length]).toEqual([1, isPossible ? 0 : 1]);
    const isLost = ({ outcome, findings }) => outcome === "aborted" && findings[0].detail === "Its worker was lost.";
    lost.push(...closed.filter(isLost).map(({ sprint }) => sprint));
    const done = closed.filter(({ outcome }) => outcome === "done").map(({ sprint }) => sprint);
    const called = agents().filter(({ mission }) => mission === name);
    expect(called.map(({ sprint }) => sprint).filter((sprint) => !lost.includes(sprint))).toEqual(done);
    for (const gap of gaps) {
      const sprints = called.filter((call) => call.gap === gap).map(({ sprint }) => sprint);
      const tries = sprints.filter((sprint) => !lost.includes(sprint));
      if (gap === "impossible") {
        expect(tries).toHaveLength(3);
        continue;
      }
      // A fix that outlived its worker is found by measuring, and no agent is paid to make it again.
      const fixer = readFileSync(join(folder, `${name}.${gap}`), "utf8");
      expect(sprints.at(-1)).toBe(fixer);
      expect(tries).toEqual(lost.includes(fixer) ? [] : [fixer]);
    }
    expect(repo.json("audit", "--store", servers.url, "--mission", name)).toMatchObject({ status: 0 });
  }

  const calls = agents();
  expect(new Set(calls.map(({ sprint }) => sprint)).size).toBe(calls.length);
  expect(lost).toEqual(expect.arrayContaining(calls.filter(({ hangs }) => hangs).map(({ sprint }) => sprint)));
  const survived = calls.filter(({ worker }) => worker === survivor.pid).map(({ sprint }) => sprint);
  expect(survived).not.toEqual([]);
  expect(survived.filter((sprint) => lost.includes(sprint))).toEqual([]);
  console.log(`${calls.length} agents ran, and ${lost.length} sprints were lost with their worker.`);
});
