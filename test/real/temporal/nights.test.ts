import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { missionFolder } from "mission-ledger/runner";
import { missionActivities } from "mission-ledger/temporal";
import { folderSignals, missionSignals, missionStatus } from "mission-ledger/temporal/workflow";
import { expect, it } from "vitest";
import { night } from "../../support/checkouts.ts";
import { enter, nightsSuite } from "../../support/nights.ts";
import { eventually, useServers } from "./harness.ts";

const servers = useServers();

/** A folder's mission on a worker of its own, with its ledger in PostgreSQL. */
async function open(p) {
  enter(p);
  const name = randomUUID();
  await servers.work(name, missionActivities({ store: servers.store, workspace: () => missionFolder(p.root) }));
  const ledger = await servers.open(name);
  const start = { workflowId: name, taskQueue: name, args: [{ heartbeatTimeoutMs: 10_000 }] };
  const { workflow } = servers.client;
  const send = (signal, fields) =>
    workflow.signalWithStart("missionWorkflow", { ...start, signal, signalArgs: [{ by: "Ada", ...fields }] });
  const status = (holds) =>
    eventually(async () => {
      const now = await workflow.getHandle(name).query(missionStatus);
      return now && (await holds(now)) && now;
    }, `the status ${holds}`);
  // A workflow sets to work as soon as it is approved, so what a person says is sent when the night is to begin.
  const said = [];
  return {
    send,
    status,
    approve: () => said.push([folderSignals.approve]),
    hint: (fields) => said.push([missionSignals.hint, fields]),
    skip: (gap) => said.push([missionSignals.skipGap, { gap }]),
    events: () => ledger.events(),
    async run(signal) {
      const { seq } = await ledger.state();
      if (said.length === 0) await workflow.start("missionWorkflow", start);
      for (const [signal, fields] of said.splice(0)) await send(signal, fields);
      const handle = workflow.getHandle(name);
      const ended = status((now) => signal.aborted || (now.seq > seq && now.step.role === "human"));
      const { step } = await Promise.race([ended, once(signal, "abort")]);
      if (signal.aborted) await handle.cancel();
      if (signal.aborted || step.action === "DONE") await Promise.allSettled([ended, handle.result()]);
      expect(p.has(".mission/ledger.jsonl")).toBe(false);
      return step;
    },
  };
}

nightsSuite(open);

it("runs a folder's agent and checks in the sandbox", async () => {
  const confined = 'test ! -e "$HOME/out/agent.sh"';
  const criteria = [{ id: "done", check: `${confined} && test -e done` }];
  const mission = { agent: `${confined} && touch done`, budget: { sprints: 1 } };
  const { approve, run, events } = await open(
    night({ approve: false, criteria, mission, env: { MISSION_SANDBOX: "on" } }),
  );
  approve();
  expect((await run(new AbortController().signal)).action).toBe("DONE");
  expect((await events()).find(({ type }) => type === "sprint.closed").data.sandbox).toBe(true);
});

it("says why a folder can't be approved, and what stops its run", async () => {
  const p = night({ approve: false, mission: { setup: "echo No network >&2; false" } });
  const { send, status } = await open(p);
  const written = p.read("mission.yaml");
  await send(missionSignals.approve, { mission: { mission: "Another", criteria: [{ id: "tests" }] } });
  await status(({ refused }) => refused[0]?.message.includes("its folder's mission.yaml"));
  p.writeMission("criteria: [");
  await send(folderSignals.approve);
  await status(({ refused }) => refused[0]?.code === "mission-invalid");
  p.writeMission(written);
  await send(folderSignals.approve);
  expect((await status(({ step }) => step.cause === "setup-failed")).step.reason).toContain("No network");
});
