import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { openMission } from "mission-ledger";
import { postgresStore } from "mission-ledger/postgres";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { startServers } from "./servers.ts";

export { eventually } from "./servers.ts";

Runtime.install({ logger: new DefaultLogger("ERROR") });

const WORKFLOW = fileURLToPath(new URL("node_modules/mission-ledger/dist/lib/temporal-workflow.js", import.meta.url));

/** Both servers, a client and the bundled workflow, for the test file that calls it. */
export function useServers() {
  const servers = { bundle: "" } as Awaited<ReturnType<typeof startServers>> & { bundle: string };
  afterAll(() => servers.stop?.());
  beforeAll(async () => {
    Object.assign(servers, await startServers());
    servers.bundle = join(servers.folder, "workflow.js");
    const { code } = await bundleWorkflowCode({ workflowsPath: WORKFLOW, logger: new DefaultLogger("ERROR") });
    writeFileSync(servers.bundle, code);
  });
  const store = (mission) => postgresStore({ pool: servers.pool, mission });
  /** A worker in this process, until the test ends. */
  async function work(taskQueue, activities, options = {}) {
    const connection = await NativeConnection.connect({ address: servers.address });
    const workflowBundle = { codePath: servers.bundle };
    const worker = await Worker.create({ connection, taskQueue, workflowBundle, activities, ...options });
    const running = worker.run();
    onTestFinished(async () => {
      worker.shutdown();
      await running;
      await connection.close();
    });
  }
  return Object.assign(servers, { store, work, open: (mission) => openMission({ store: store(mission) }) });
}
