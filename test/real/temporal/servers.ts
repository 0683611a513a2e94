import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, Connection } from "@temporalio/client";
import pg from "pg";
import { freePort, startPostgres } from "../postgres/server.mjs";

export async function eventually(look, what, seconds = 90) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(100)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** PostgreSQL and Temporal's dev server, on loopback, with a client of each and a folder that `stop` removes. */
export async function startServers() {
  const endings = [];
  const stop = async () => {
    for (const end of endings.reverse()) await end();
  };
  try {
    const folder = mkdtempSync(join(tmpdir(), "mission-temporal-"));
    endings.push(() => rmSync(folder, { recursive: true, force: true }));
    const postgres = await startPostgres();
    endings.push(postgres.stop);
    const url = await postgres.database();
    const pool = new pg.Pool({ connectionString: url });
    endings.push(() => pool.end());

    const port = await freePort();
    const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", String(port)];
    const temporal = spawn("temporal", args, { stdio: "ignore", env: { PATH: process.env.PATH, HOME: folder } });
    const ended = once(temporal, "exit");
    endings.push(() => temporal.kill("SIGKILL") && ended);
    const address = `127.0.0.1:${port}`;
    const connection = await eventually(() => Connection.connect({ address }).catch(() => undefined), "Temporal");
    endings.push(() => connection.close());
    const namespace = () => connection.workflowService.describeNamespace({ namespace: "default" }).catch(() => false);
    await eventually(namespace, "its namespace");
    return { folder, postgres, url, pool, address, client: new Client({ connection, identity: "client" }), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
