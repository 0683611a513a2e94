// Starts two workers and a mission for each service. It kills one worker mid-sprint, plays the person when a mission has
// a question, and then checks each mission's ledger and a new clone of its branch.
import { equal, ok } from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, Connection } from "@temporalio/client";
import { openMission } from "mission-ledger";
import { postgresStore } from "mission-ledger/postgres";
import { folderSignals, missionSignals, missionStatus, missionWorkflow } from "mission-ledger/temporal/workflow";
import pg from "pg";

const SERVICES = ["orders", "search", "billing"];
/** By then the first sprint of `orders` has landed. */
const FATAL_SPRINT = "a sprint on licence in orders";

const home = (...names) => join(process.env.FLEET_HOME, ...names);
const remote = home("remote.git");
const git = (...args) => execFileSync("git", ["--no-pager", ...args], { stdio: "inherit" });
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS });
const client = new Client({ connection });
let killedAt;
let wentOnAt;

function makeRemote() {
  cpSync("service", home("service"), { recursive: true });
  const inService = ["-C", home("service"), "-c", "user.name=Ada", "-c", "user.email=ada@example.com"];
  git("init", "--quiet", "--bare", "--initial-branch=main", remote);
  git(...inService, "init", "--quiet", "--initial-branch=main");
  git(...inService, "add", "--all");
  git(...inService, "commit", "--quiet", "--no-gpg-sign", "--message", "Start");
  git(...inService, "push", "--quiet", remote, "main", ...SERVICES.map((name) => `main:refs/heads/${name}`));
}

function startWorker(name) {
  const env = { ...process.env, FLEET_REMOTE: remote };
  const worker = spawn(process.execPath, ["worker.mjs", home(name)], { env, stdio: ["ignore", "pipe", "inherit"] });
  createInterface({ input: worker.stdout }).on("line", (line) => {
    console.log(`${name}: ${line}`);
    if (line !== FATAL_SPRINT) return;
    if (killedAt) wentOnAt ??= Date.now();
    else {
      worker.kill("SIGKILL");
      killedAt = Date.now();
      console.log(`${name} is killed, for good. Temporal takes it for lost after a minute.`);
    }
  });
  return { worker, ended: once(worker, "exit") };
}

async function drive(name) {
  const handle = await client.workflow.signalWithStart(missionWorkflow, {
    workflowId: name,
    taskQueue: "missions",
    signal: folderSignals.approve,
    signalArgs: [{ by: "Ada" }],
  });
  // The ledger outlives any worker, so the questions are read from there.
  const [mission, over] = [await openMission({ store: postgresStore({ pool, mission: name }) }), new AbortController()];
  const answerQuestions = async () => {
    for await (const { type, data } of mission.follow({ signal: over.signal })) {
      if (type !== "sprint.closed" || !data.question) continue;
      console.log(`${name} asks: ${data.question} Ada answers.`);
      await handle.signal(missionSignals.hint, { by: "Ada", gap: "licence", text: "Use MIT." });
    }
  };
  const failIfBlocked = async () => {
    for (; !over.signal.aborted; await sleep(2000)) {
      // A query that went to the lost worker times out.
      const step = (await handle.query(missionStatus).catch(() => undefined))?.step;
      if (step?.action === "BLOCKED" && step.cause !== "question")
        throw new Error(`${name} is BLOCKED: ${step.reason}`);
    }
  };
  const [step] = await Promise.all([handle.result().finally(() => over.abort()), answerQuestions(), failIfBlocked()]);
  return { name, mission, step };
}

async function check({ name, mission, step }) {
  console.log(`\n── ${name} is ${step.action}: ${step.reason}\n`);
  git("clone", "--quiet", "--branch", name, remote, home("check", name));
  git("-C", home("check", name), "log", "--format=%h %s");
  execFileSync("sh", ["-c", "sh test/tidy.sh && test -s LICENSE"], { cwd: home("check", name), stdio: "inherit" });
  const landed = (await mission.events()).filter(({ type, data }) => type === "sprint.closed" && data.landed);
  equal(landed.length, 2, "one landed sprint for each criterion");
  ok((await mission.audit()).ok);
  console.log(`\nA new clone passes, each criterion's work landed once, and the audit accepts every decision.`);
}

makeRemote();
const workers = ["worker-1", "worker-2"].map(startWorker);
process.on("exit", () => {
  for (const { worker } of workers) worker.kill();
});
for (const result of await Promise.all(SERVICES.map(drive))) await check(result);
console.log(
  `\nThe other worker took up the lost sprint's gap after ${Math.round((wentOnAt - killedAt) / 1000)} seconds.`,
);
for (const { worker } of workers) worker.kill();
await Promise.all([...workers.map(({ ended }) => ended), connection.close(), pool.end()]);
