import { cpSync, existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Worker } from "@temporalio/worker";
import { firstRelease } from "../../support/first-release.ts";
import { eventually, startServers } from "./servers.ts";

const logger = new DefaultLogger("ERROR");

/** The first release, beside today's in node_modules so that it finds the same Temporal SDK. */
export async function firstReleaseHere() {
  const folder = fileURLToPath(new URL("node_modules/first-release", import.meta.url));
  if (!existsSync(folder)) cpSync(firstRelease(), folder, { recursive: true, verbatimSymlinks: true });
  return {
    ...(await import(`${folder}/dist/lib/temporal.js`)),
    ...(await import(`${folder}/dist/lib/postgres.js`)),
    workflowBundle: await bundleWorkflowCode({ workflowsPath: `${folder}/dist/lib/temporal-workflow.js`, logger }),
  };
}

/** Runs `work` while one release's worker serves the mission `name`. A criterion passes once it is in `fixed`. */
export async function withWorker(servers, release, { name, fixed, agent }, work) {
  const connection = await NativeConnection.connect({ address: servers.address });
  const activities = release.missionActivities({
    store: (mission) => release.postgresStore({ pool: servers.pool, mission }),
    measure: (criteria) => criteria.map(({ id }) => ({ criterion: id, passed: fixed.has(id) })),
    agent,
  });
  const { workflowBundle } = release;
  // With no cache, each task replays the history, and none waits for a worker that has gone.
  const options = { connection, taskQueue: name, identity: "worker", maxCachedWorkflows: 0 };
  const worker = await Worker.create({ ...options, workflowBundle, activities });
  return worker.runUntil(work).finally(() => connection.close());
}

/** Takes a workflow through a refused signal, a throttle's timer and a fix, until it waits for a person to lift a hold. */
export async function untilHeld(servers, release, name) {
  const fixed = new Set();
  let calls = 0;
  const agent = (_brief, { gap }) => {
    if (++calls === 1) return { retryAt: new Date(Date.now() + 1500).toISOString() };
    return gap === "easy" ? void fixed.add(gap) : { outcome: "failed" };
  };
  const mission = { mission: "Pass", criteria: [{ id: "easy" }, { id: "hard" }], policy: { attemptsPerGap: 1 } };
  const handle = await withWorker(servers, release, { name, fixed, agent }, async () => {
    const start = { workflowId: name, taskQueue: name, signal: "approve", signalArgs: [{ by: "Ada", mission }] };
    const started = await servers.client.workflow.signalWithStart("missionWorkflow", start);
    await eventually(async () => (await started.query("status"))?.step.gaps?.includes("hard"), "the hold");
    await started.signal("accept", { by: "Ada", criterion: "hard" });
    await eventually(async () => (await started.query("status")).refused.length > 0, "the refusal");
    return started;
  });
  const finish = (next) =>
    withWorker(servers, next, { name, fixed, agent: (_brief, { gap }) => void fixed.add(gap) }, async () => {
      await handle.signal("lift", { by: "Ada" });
      return handle.result();
    });
  return { handle, finish };
}

/** For test/golden/make.ts: the history of one workflow of the first release, while it runs and once it has ended. */
export async function recordHistories() {
  const servers = await startServers();
  try {
    const release = await firstReleaseHere();
    const { handle, finish } = await untilHeld(servers, release, "golden");
    const history = async () => JSON.stringify({ events: (await handle.fetchHistory()).events });
    const running = await history();
    await finish(release);
    return { running, finished: await history() };
  } finally {
    await servers.stop();
  }
}
