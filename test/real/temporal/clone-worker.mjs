// node clone-worker.mjs ADDRESS URL BUNDLE QUEUE CLONE: a worker with a clone of its own, whose agent makes its gap's file.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { postgresStore } from "mission-ledger/postgres";
import { missionFolder } from "mission-ledger/runner";
import { missionActivities } from "mission-ledger/temporal";
import pg from "pg";

const [address, connectionString, codePath, taskQueue, clone] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString });
process.on("disconnect", () => process.exit());

Runtime.install({ logger: new DefaultLogger("ERROR") });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowBundle: { codePath },
  activities: missionActivities({
    store: (mission) => postgresStore({ pool, mission }),
    workspace: () => missionFolder(clone, { remote: "origin" }),
    agent(_brief, { gap, directory }) {
      appendFileSync(join(process.env.OUT, "paid"), `${gap}\n`);
      writeFileSync(join(directory, gap), "");
      return { usd: 1 };
    },
  }),
});
await worker.run();
