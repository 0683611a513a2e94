import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { postgresStore } from "mission-ledger/postgres";
import { missionFolder } from "mission-ledger/runner";
import { missionActivities } from "mission-ledger/temporal";
import pg from "pg";

// The disk of this worker's machine, which no other worker can reach.
const [disk] = process.argv.slice(2);
const clones = new Map();
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, query_timeout: 30_000 });

const activities = missionActivities({
  store: (mission) => postgresStore({ pool, mission }),
  workspace: async (mission) => missionFolder(await cloneFor(mission), { remote: "origin" }),
  // Leave this out, and each mission gets the agent that its mission.yaml names.
  agent: standInAgent,
});

/** Each mission has a branch of its name. A worker clones that when it first gets one of the mission's activities. */
async function cloneFor(mission) {
  const directory = join(disk, mission);
  const settings = ["user.name=Fleet", "user.email=fleet@example.com", "commit.gpgsign=false"].map(
    (one) => `--config=${one}`,
  );
  const clone = ["clone", ...settings, "--branch", mission, process.env.FLEET_REMOTE, directory];
  if (!clones.has(mission)) clones.set(mission, promisify(execFile)("git", clone));
  await clones.get(mission);
  return directory;
}

/** It is honest in `orders`. In `search` it cheats until it is caught, and in `billing` it has a question. */
async function standInAgent(brief, { mission, gap, directory, signal, spend }) {
  console.log(`a sprint on ${gap} in ${mission}`);
  spend({ usd: 0.25 });
  await sleep(2000, undefined, { signal });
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
