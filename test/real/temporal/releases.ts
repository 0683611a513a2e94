import { cpSync, existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Worker } from "@temporalio/worker";
import { type Release, releaseFolder } from "../../support/releases.ts";
import { eventually, startServers } from "./servers.ts";

const logger = new DefaultLogger("ERROR");

/** An earlier release, beside today's in node_modules so that it finds the same Temporal SDK. */
export async function releaseHere(name: Release) {
  const folder = fileURLToPath(new URL(`node_modules/release-${name}`, import.meta.url));
  if (!existsSync(folder)) cpSync(releaseFolder(name), folder, { recursive: true, verbatimSymlinks: true });
  return {
    name,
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

/**
 * Takes a workflow through a refused signal, a throttle's timer and a fix, until it waits for a person: to lift a hold
 * under 0.1, and to answer a question under 0.2, where the sprints are parallel and a hint comes first.
 */
export async function untilHeld(servers, release, name) {
  const isFirst = release.name === "0.1";
  const fixed = new Set();
  let isThrottled = false;
  const agent = (_brief, { gap }) => {
    if (gap === "hard") return isFirst ? { outcome: "failed" } : { question: "Which licence?", usd: 0.25 };
    if (isThrottled) return void fixed.add(gap);
    isThrottled = true;
    return { retryAt: new Date(Date.now() + 1500).toISOString() };
  };
  const rules = isFirst ? { policy: { attemptsPerGap: 1 } } : { version: 2, policy: { parallel: 2 } };
  const mission = { mission: "Pass", criteria: [{ id: "easy" }, { id: "hard" }], ...rules };
  const handle = await withWorker(servers, release, { name, fixed, agent }, async () => {
    const start = { workflowId: name, taskQueue: name, signal: "approve", signalArgs: [{ by: "Ada", mission }] };
    const started = await servers.client.workflow.signalWithStart("missionWorkflow", start);
    if (!isFirst) await started.signal("hint", { by: "Ada", text: "Keep it short" });
    const cause = isFirst ? "gaps-held" : "question";
    // A worker with no cache may drop a query as it lets go of the workflow, and then nobody answers that one.
    const status = () => servers.client.withDeadline(Date.now() + 5000, () => started.query("status")).catch(() => {});
    await eventually(async () => (await status())?.step.cause === cause, "the hold");
    await started.signal("accept", { by: "Ada", criterion: "hard" });
    await eventually(async () => (await status())?.refused.length > 0, "the refusal");
    return started;
  });
  const finish = (next) =>
    withWorker(servers, next, { name, fixed, agent: (_brief, { gap }) => void fixed.add(gap) }, async () => {
      await handle.signal("lift", { by: "Ada" });
      return handle.result();
    });
  return { handle, finish };
}

/** For test/golden/make.ts: the history of one workflow of an earlier release, while it runs and once it has ended. */
export async function recordHistories(name: Release) {
  const servers = await startServers();
  try {
    const release = await releaseHere(name);
    const { handle, finish } = await untilHeld(servers, release, "golden");
    const history = async () => JSON.stringify({ events: (await handle.fetchHistory()).events });
    const running = await history();
    await finish(release);
    return { running, finished: await history() };
  } finally {
    await servers.stop();
  }
}
