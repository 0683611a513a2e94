// Starts a mission for each service, plays the person when one is blocked, and audits every ledger.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, Connection } from "@temporalio/client";
import { missionSignals, missionStatus, missionWorkflow } from "mission-ledger/temporal/workflow";
import { inCheckout, publish, remoteOf, run } from "./checkout.mjs";

const TIDY = [
  { id: "no-var", check: "! grep -q 'var ' index.js" },
  { id: "no-debug", check: "! grep -q debugger index.js" },
];
const SERVICES = {
  orders: TIDY,
  search: TIDY,
  billing: [...TIDY, { id: "licence", check: "test -f LICENSE" }],
};

const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS });
const client = new Client({ connection });

async function drive(name, criteria) {
  await run("git", ["init", "--quiet", "--bare", remoteOf(name)]);
  await inCheckout(name, undefined, async (cwd) => {
    await writeFile(join(cwd, "index.js"), "var port = 8080;\ndebugger;\n");
    await publish(cwd, "Start");
  });

  const handle = await client.workflow.signalWithStart(missionWorkflow, {
    workflowId: name,
    taskQueue: "missions",
    signal: missionSignals.approve,
    signalArgs: [{ by: "Ada", mission: { mission: `Tidy up ${name}`, criteria } }],
  });
  let step;
  while (step?.action !== "DONE" && step?.action !== "BLOCKED") {
    await sleep(500);
    step = (await handle.query(missionStatus))?.step;
  }
  if (step.action === "BLOCKED") await handle.signal(missionSignals.stop, { by: "Ada", reason: "I'll do it by hand" });
  await handle.result();
  return step;
}

const steps = await Promise.all(Object.entries(SERVICES).map(([name, criteria]) => drive(name, criteria)));
for (const [index, name] of Object.keys(SERVICES).entries()) {
  console.log(`\n${name} is ${steps[index].action}: ${steps[index].reason}`);
  const { stdout } = await run("node_modules/.bin/mission", [
    "audit",
    "--store",
    process.env.DATABASE_URL,
    "--mission",
    name,
  ]);
  console.log(stdout.trimEnd());
}
await connection.close();
