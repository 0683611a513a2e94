// node worker.mjs ADDRESS URL BUNDLE FOLDER: a worker whose missions share FOLDER. A criterion passes if its file is
// there, and the file names the first sprint to make it. Once told, agents hang: before their fix and after it, in turn.
import { appendFileSync, existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { postgresStore } from "mission-ledger/postgres";
import { missionActivities } from "mission-ledger/temporal";
import pg from "pg";

const [address, connectionString, codePath, folder] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString });
let hangs;
process.on("message", () => {
  hangs = "after its fix";
});
process.on("disconnect", () => process.exit());

function fix(mission, gap, sprint) {
  const path = join(folder, `${mission}.${gap}`);
  if (existsSync(path)) return;
  // Renamed into place, so that a kill leaves no empty file.
  writeFileSync(join(folder, sprint), sprint);
  renameSync(join(folder, sprint), path);
}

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
      const canFix = gap !== "impossible";
      if (hangs) hangs = canFix && hangs === "before its fix" ? "after its fix" : "before its fix";
      const call = { mission, gap, sprint, worker: process.pid, hangs };
      appendFileSync(join(folder, "agents"), `${JSON.stringify(call)}\n`);
      if (hangs === "after its fix") fix(mission, gap, sprint);
      await sleep(hangs ? 3_600_000 : 300);
      if (canFix) fix(mission, gap, sprint);
      return { note: "All done!", usd: 0.25 };
    },
  }),
});
process.send("ready");
await worker.run();
