import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { folderSignals } from "mission-ledger/temporal/workflow";
import { expect, it, onTestFinished } from "vitest";
import { has } from "../../support/checkouts.ts";
import { withRemote } from "../../support/fleet.ts";
import { project } from "../../support/project.ts";
import { useServers } from "./harness.ts";

const servers = useServers();

it.each([
  ["before", "pre-receive"],
  ["after", "post-receive"],
])("goes on in another clone when a worker is killed just %s its push", { timeout: 300_000 }, async (name, hook) => {
  const p = withRemote(project({ mission: { criteria: [has("a"), has("b")] }, approve: false }));
  const work = (clone) => {
    const args = [servers.address, servers.url, servers.bundle, name, clone];
    const worker = fork(new URL("clone-worker.mjs", import.meta.url), args, { execArgv: [], env: p.env });
    onTestFinished(() => void worker.kill("SIGKILL"));
    return worker;
  };
  const doomed = work(p.root);
  p.killAtPush(hook, doomed.pid);
  const handle = await servers.client.workflow.signalWithStart("missionWorkflow", {
    workflowId: name,
    taskQueue: name,
    args: [{ heartbeatTimeoutMs: 15_000 }],
    signal: folderSignals.approve,
    signalArgs: [{ by: "Ada" }],
  });
  expect(await once(doomed, "exit")).toEqual([null, "SIGKILL"]);
  expect(p.inRemote("ls-tree", "--name-only", "main").split("\n").includes("a")).toBe(name === "after");
  for (const lost of [p.root, join(p.home, ".cache")]) rmSync(lost, { recursive: true, force: true, maxRetries: 5 });
  mkdirSync(p.root);

  work(p.other);
  expect(await handle.result()).toMatchObject({ action: "DONE" });
  const mission = await servers.open(name);
  expect(readFileSync(join(p.out, "paid"), "utf8")).toBe("a\nb\n");
  expect((await mission.state()).spent).toMatchObject({ sprints: 2, usd: 2 });
  expect([p.remoteClonePasses("test -e a && test -e b"), (await mission.audit()).ok]).toEqual([true, true]);
});
