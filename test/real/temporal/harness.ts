import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import { openMission } from "mission-ledger";
import { postgresStore } from "mission-ledger/postgres";
import { afterAll, beforeAll } from "vitest";
import { startServers } from "./servers.ts";

export { eventually } from "./servers.ts";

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
  return Object.assign(servers, { store, open: (mission) => openMission({ store: store(mission) }) });
}
