import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client, Connection } from "@temporalio/client";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import { openMission } from "mission-ledger";
import { postgresStore } from "mission-ledger/postgres";
import pg from "pg";
import { afterAll, beforeAll } from "vitest";
import { freePort, startPostgres } from "../postgres/server.mjs";

const WORKFLOW = fileURLToPath(new URL("node_modules/mission-ledger/dist/lib/temporal-workflow.js", import.meta.url));

export async function eventually(look, what, seconds = 90) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(100)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** Both servers, a client and the bundled workflow, for the test file that calls it. */
export function useServers() {
  const endings = [];
  const servers = { address: "", url: "", bundle: "", client: undefined, pool: undefined };
  afterAll(async () => {
    for (const end of endings.reverse()) await end();
  });
  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), "mission-temporal-"));
    endings.push(() => rmSync(folder, { recursive: true, force: true }));
    const postgres = await startPostgres();
    endings.push(postgres.stop);
    servers.url = await postgres.database();
    servers.pool = new pg.Pool({ connectionString: servers.url });
    endings.push(() => servers.pool.end());

    const port = await freePort();
    const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", String(port)];
    const temporal = spawn("temporal", args, { stdio: "ignore", env: { PATH: process.env.PATH, HOME: folder } });
    const ended = once(temporal, "exit");
    endings.push(() => temporal.kill("SIGKILL") && ended);
    servers.address = `127.0.0.1:${port}`;
    servers.bundle = join(folder, "workflow.js");
    const { code } = await bundleWorkflowCode({ workflowsPath: WORKFLOW, logger: new DefaultLogger("ERROR") });
    writeFileSync(servers.bundle, code);
    const connect = () => Connection.connect({ address: servers.address }).catch(() => undefined);
    const connection = await eventually(connect, "Temporal");
    endings.push(() => connection.close());
    const namespace = () => connection.workflowService.describeNamespace({ namespace: "default" }).catch(() => false);
    await eventually(namespace, "its namespace");
    servers.client = new Client({ connection });
  });
  const store = (mission) => postgresStore({ pool: servers.pool, mission });
  return Object.assign(servers, { store, open: (mission) => openMission({ store: store(mission) }) });
}
