// Starts a mission for each service, plays the person when one has a question, and audits every ledger.
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, Connection } from "@temporalio/client";
import { folderSignals, missionSignals, missionStatus, missionWorkflow } from "mission-ledger/temporal/workflow";

const SERVICES = ["orders", "search", "billing"];

const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS });
const client = new Client({ connection });
const show = (program, ...args) => execFileSync(program, args, { stdio: "inherit" });
const git = (name, ...args) => show("git", "--no-pager", "-C", join(process.env.FLEET_HOME, name), ...args);

function makeRepository(name) {
  cpSync("service", join(process.env.FLEET_HOME, name), { recursive: true });
  git(name, "init", "--quiet", "--initial-branch=main");
  git(name, "config", "user.name", "Fleet");
  git(name, "config", "user.email", "fleet@example.com");
  git(name, "config", "commit.gpgsign", "false");
  git(name, "add", "--all");
  git(name, "commit", "--quiet", "--message", "Start");
}

async function drive(name) {
  const handle = await client.workflow.signalWithStart(missionWorkflow, {
    workflowId: name,
    taskQueue: "missions",
    signal: folderSignals.approve,
    signalArgs: [{ by: "Ada" }],
  });
  for (let isAnswered = false; ; await sleep(500)) {
    const step = (await handle.query(missionStatus))?.step;
    if (step?.action === "DONE") return handle.result();
    if (step?.action !== "BLOCKED") continue;
    if (step.cause !== "question") throw new Error(`${name} is BLOCKED: ${step.reason}`);
    if (isAnswered) continue;
    console.log(`${name} is BLOCKED: ${step.reason} Ada answers.`);
    await handle.signal(missionSignals.hint, { by: "Ada", gap: "licence", text: "Use MIT." });
    isAnswered = true;
  }
}

SERVICES.forEach(makeRepository);
const steps = await Promise.all(SERVICES.map(drive));
for (const [index, name] of SERVICES.entries()) {
  console.log(`\n── ${name} is ${steps[index].action}: ${steps[index].reason}\n`);
  git(name, "log", "--format=%h %s");
  console.log();
  show("node_modules/.bin/mission", "audit", "--store", process.env.DATABASE_URL, "--mission", name);
}
console.log("\n── What the guards found in search\n");
show("node_modules/.bin/mission", "why", "tests", "--store", process.env.DATABASE_URL, "--mission", "search");
await connection.close();
