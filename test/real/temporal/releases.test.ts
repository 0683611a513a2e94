import proto from "@temporalio/proto";
import { Worker } from "@temporalio/worker";
import { postgresStore } from "mission-ledger/postgres";
import { missionActivities } from "mission-ledger/temporal";
import { beforeAll, describe, expect, it } from "vitest";
import { golden, goldenText } from "../../golden/folder.ts";
import { EARLIER, RELEASES } from "../../support/releases.ts";
import { useServers } from "./harness.ts";
import { releaseHere, untilHeld } from "./releases.ts";

const servers = useServers();
const replay = (history) =>
  Worker.runReplayHistory(
    { workflowBundle: { codePath: servers.bundle } },
    proto.temporal.api.history.v1.History.fromObject(history),
    "golden",
  );

describe.each(EARLIER)("a workflow of release %s", (release) => {
  let built: object;
  beforeAll(async () => {
    built = await releaseHere(release);
  });

  it.each(["running", "finished"])("is replayed from its history when %s", async (name) => {
    await expect(replay(golden(`${RELEASES[release].goldens}/temporal-${name}.json`))).resolves.toBeUndefined();
  });

  it("is taken over from that release's worker, and finished", async () => {
    const name = `upgraded-${release}`;
    const { finish } = await untilHeld(servers, built, name);
    const last = await finish({ missionActivities, postgresStore, workflowBundle: { codePath: servers.bundle } });
    expect(last.action).toBe("DONE");
    const events = await (await servers.open(name)).events();
    expect(events.filter(({ type }) => type === "plan.created")).toHaveLength(4);
  });
});

it("would notice a history that the workflow no longer follows", async () => {
  const history = goldenText("format-2/temporal-running.json").replace('"assessMission"', '"advanceMission"');
  await expect(replay(JSON.parse(history))).rejects.toThrow(/nondeterminism/i);
});
