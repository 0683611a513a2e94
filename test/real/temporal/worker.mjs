// node worker.mjs ADDRESS URL BUNDLE FOLDER: a worker whose missions share FOLDER. A criterion passes if its file is there.
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { postgresStore } from "mission-ledger/postgres";
import { missionActivities } from "mission-ledger/temporal";
import pg from "pg";

const [address, connectionString, codePath, folder] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString });
let hangs = false;
process.on("message", () => {
  hangs = true;
});
process.on("disconnect", () => process.exit());

Runtime.install({ logger: new DefaultLogger("ERROR") });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue: "fleet",
  workflowBundle: { codePath },
  activities: missionActivities({
    store: (mission) => postgresStore({ pool, mission }),
    measure: (criteria, { mission }) =>
      criteria.map(({ id }) => ({ criterion: id, passed: existsSync(join(folder, `${mission}.${id}`)) })),
    async agent(_brief, { mission, gap, sprint }) {
      appendFileSync(join(folder, "agents"), `${JSON.stringify({ mission, sprint, worker: process.pid, hangs })}\n`);
      await sleep(hangs ? 3_600_000 : 300);
      if (gap !== "impossible") writeFileSync(join(folder, `${mission}.${gap}`), "");
      return { note: "All done!", usd: 0.25 };
    },
  }),
});
process.send("ready");
await worker.run();
