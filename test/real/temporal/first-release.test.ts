import proto from "@temporalio/proto";
import { Worker } from "@temporalio/worker";
import { postgresStore } from "mission-ledger/postgres";
import { missionActivities } from "mission-ledger/temporal";
import { expect, it } from "vitest";
import { golden, goldenText } from "../../golden/folder.ts";
import { firstReleaseHere, untilHeld } from "./first-release.ts";
import { useServers } from "./harness.ts";

const servers = useServers();
const replay = (history) =>
  Worker.runReplayHistory(
    { workflowBundle: { codePath: servers.bundle } },
    proto.temporal.api.history.v1.History.fromObject(history),
    "golden",
  );

it.each(["running", "finished"])("replays the history of a %s workflow of the first release", async (name) => {
  await expect(replay(golden(`temporal-${name}.json`))).resolves.toBeUndefined();
});

it("would notice a history that the workflow no longer follows", async () => {
  const history = JSON.parse(goldenText("temporal-running.json").replace('"assessMission"', '"advanceMission"'));
  await expect(replay(history)).rejects.toThrow(/nondeterminism/i);
});

it("takes over a running workflow from a worker of the first release, and finishes it", async () => {
  const { finish } = await untilHeld(servers, await firstReleaseHere(), "upgraded");
  const last = await finish({ missionActivities, postgresStore, workflowBundle: { codePath: servers.bundle } });
  expect(last.action).toBe("DONE");
  expect((await (await servers.open("upgraded")).state()).spent.sprints).toBe(4);
});
