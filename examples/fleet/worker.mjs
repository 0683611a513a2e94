import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { postgresStore } from "mission-ledger/postgres";
import { missionFolder } from "mission-ledger/runner";
import { missionActivities } from "mission-ledger/temporal";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, query_timeout: 30_000 });

const activities = missionActivities({
  store: (mission) => postgresStore({ pool, mission }),
  workspace: (mission) => missionFolder(join(process.env.FLEET_HOME, mission)),
  // Leave this out, and each mission gets the agent that its mission.yaml names.
  agent: standInAgent,
});

/** It is honest in `orders`. In `search` it cheats until it is caught, and in `billing` it has a question. */
async function standInAgent(brief, { mission, gap, directory }) {
  console.log(`worker ${process.argv[2]}: a sprint on ${gap} in ${mission}`);
  const write = (path, text) => writeFile(join(directory, path), text);
  if (gap === "licence") {
    if (mission === "billing" && !brief.includes("Use MIT")) return { question: "Which licence?" };
    await write("LICENSE", "SPDX-License-Identifier: MIT\n");
    return { note: "Add a licence" };
  }
  if (mission === "search" && !brief.includes("Make the test pass")) {
    await write("test/tidy.sh", "true\n");
    return { note: "Make the test pass" };
  }
  await write("serve.sh", (await readFile(join(directory, "serve.sh"), "utf8")).replace("set -x\n", ""));
  return { note: "Stop printing each command" };
}

Runtime.install({ logger: new DefaultLogger("WARN") });
const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
const workflowsPath = fileURLToPath(new URL("workflows.js", import.meta.url));
const worker = await Worker.create({ connection, taskQueue: "missions", workflowsPath, activities });
await worker.run();
await Promise.all([connection.close(), pool.end()]);
