// node writer.mjs URL NAME [COUNT]: once told to go, appends events and prints each one's hash when it is acknowledged.
// With no COUNT it goes on until it is told to stop.
import { once } from "node:events";
import pg from "pg";
import { openMission } from "../../../dist/lib/index.js";
import { postgresStore } from "../../../dist/lib/postgres.js";

const [url, writer, count = Number.POSITIVE_INFINITY] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString: url, max: 1 });
await pool.query("SELECT 1");
process.send("ready");
await once(process, "message");
let isStopped = false;
process.once("message", () => {
  isStopped = true;
});

const mission = await openMission({ store: postgresStore({ pool, mission: "race", retryMs: 120_000 }) });
for (let number = 0; number < Number(count) && !isStopped; number++) {
  const { events } = await mission.execute({ type: "emit", event: "x.n", data: { writer, number } });
  console.log(events[0].hash);
}
await pool.end();
process.disconnect();
