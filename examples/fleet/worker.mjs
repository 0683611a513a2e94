import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { postgresStore } from "mission-ledger/postgres";
import { missionActivities } from "mission-ledger/temporal";
import pg from "pg";
import { inCheckout, publish, run } from "./checkout.mjs";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, query_timeout: 30_000 });

const activities = missionActivities({
  store: (mission) => postgresStore({ pool, mission }),

  measure: (criteria, { mission, signal }) =>
    inCheckout(mission, signal, async (cwd) => {
      const readings = [];
      for (const { id, check } of criteria) {
        const failure = await run("sh", ["-c", check], { cwd, signal }).then(
          () => undefined,
          (error) => error,
        );
        readings.push({ criterion: id, passed: failure === undefined });
      }
      return readings;
    }),

  agent: (brief, { mission, gap, signal }) =>
    inCheckout(mission, signal, async (cwd) => {
      console.log(`worker ${process.argv[2]}: a sprint on ${gap} in ${mission}`);
      const note = await standInAgent(cwd, gap, brief);
      await publish(cwd, `Work on ${gap}`, signal);
      return { note };
    }),
});

/** Put your agent here. This one knows two edits, and claims success whatever it is asked. */
async function standInAgent(cwd, gap, _brief) {
  const path = join(cwd, "index.js");
  const source = await readFile(path, "utf8");
  if (gap === "no-var") await writeFile(path, source.replaceAll("var ", "const "));
  if (gap === "no-debug") await writeFile(path, source.replace(/^debugger;\n/gm, ""));
  return "All done!";
}

Runtime.install({ logger: new DefaultLogger("WARN") });
const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
const workflowsPath = fileURLToPath(new URL("workflows.js", import.meta.url));
const worker = await Worker.create({ connection, taskQueue: "missions", workflowsPath, activities });
await worker.run();
await Promise.all([connection.close(), pool.end()]);
