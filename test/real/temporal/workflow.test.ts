import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import { ensureApplicationFailure } from "@temporalio/common";
import { Worker } from "@temporalio/worker";
import { postgresStore } from "mission-ledger/postgres";
import { missionActivities } from "mission-ledger/temporal";
import { missionSignals, missionStatus } from "mission-ledger/temporal/workflow";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { eventually, useServers } from "./harness.ts";

const servers = useServers();

/** One mission on a worker of its own. Unless told otherwise, its agent fixes the gap that it is given. */
async function night({ mission = {}, options = {}, wrap = (activities) => activities, approve = true, ...own } = {}) {
  const name = randomUUID();
  const [fixed, sprints] = [new Set(), []];
  const { agent = (_brief, { gap }) => void fixed.add(gap), store = (real) => real } = own;
  const activities = missionActivities({
    store: (mission) => store(servers.store(mission), mission),
    measure: own.measure ?? ((criteria) => criteria.map(({ id }) => ({ criterion: id, passed: fixed.has(id) }))),
    agent: (brief, context) => sprints.push(context.sprint) && agent(brief, context, fixed),
  });
  await servers.work(name, wrap(activities), own.worker);
  if (own.apart) await servers.work(name, undefined);

  const approval = { by: "Ada", mission: { mission: "Get it right", criteria: [{ id: "tests" }], ...mission } };
  const start = { workflowId: name, taskQueue: name, args: [options] };
  const send = (signal, fields) =>
    servers.client.workflow.signalWithStart("missionWorkflow", { ...start, signal, signalArgs: [fields] });
  const handle = await (approve ? send("approve", approval) : servers.client.workflow.start("missionWorkflow", start));
  const ledger = await servers.open(name);
  const status = (holds) =>
    eventually(async () => {
      const now = await handle.query(missionStatus);
      return now && holds(now) && now;
    }, `the status ${holds}`);
  const events = async (type) => (await ledger.events()).filter((event) => type === undefined || event.type === type);
  const closes = async () => (await events("sprint.closed")).map(({ data }) => data);
  const inSprint = () => eventually(() => sprints.length > 0, "a sprint");
  return { handle, ledger, approval, fixed, sprints, send, status, events, closes, inSprint };
}

const blockedBy =
  (cause) =>
  ({ step }) =>
    step.cause === cause;
const untilAborted = (_brief, { signal }) => once(signal, "abort");
const eachActivity = (change) => (activities) =>
  Object.fromEntries(Object.entries(activities).map(([name, run]) => [name, (...args) => change(() => run(...args))]));
/** Spares a test the growing pauses between tries. */
const soon = eachActivity((run) =>
  run().catch((error) => Promise.reject(Object.assign(ensureApplicationFailure(error), { nextRetryDelay: 10 }))),
);
const ONE_TRY = { attemptsPerGap: 1, rounds: 1 };
const STRAIGHT =
  "baseline.set mission.approved state.assessed eval.made goal.derived intent.created plan.created sprint.closed state.assessed eval.made goal.met eval.made state.assessed eval.made";

describe("a person's signals", () => {
  it("approve starts a mission, and a refusal shows in the status", async () => {
    const { handle, status, approval, events } = await night({ approve: false });
    await status(blockedBy("no-mission"));
    expect((await handle.query(missionStatus)).step).not.toHaveProperty("hint");
    for (const [signal, fields, code] of [
      ["lift", { by: "Ada" }, "nothing-to-lift"],
      ["assess", {}, "invalid-command"],
      ["approve", { by: "Ada", mission: {} }, "mission-invalid"],
      ["lift", "Ada", "invalid-command"],
    ]) {
      await handle.signal(signal, fields);
      await status(({ refused }) => refused[0]?.code === code);
    }
    expect(await events()).toEqual([]);
    await handle.signal(missionSignals.approve, approval);
    expect((await handle.result()).action).toBe("DONE");
    expect(await handle.query(missionStatus)).toMatchObject({ refused: [], criteria: [{ id: "tests", passed: true }] });
  });

  it("a refused approval is not answered with the earlier mission's DONE", async () => {
    const { handle, send, approval } = await night();
    expect((await handle.result()).action).toBe("DONE");
    const mistyped = { ...approval.mission, criteria: [{ id: "tests" }, { id: "docs", targt: "== 0" }] };
    const again = await send("approve", { by: "Ada", mission: mistyped });
    expect(await again.result()).toMatchObject({ cause: "mission-invalid", reason: expect.stringContaining("targt") });
    expect((await (await send("approve", approval)).result()).action).toBe("DONE");
  });

  it("a refused approval outlasts other signals and continue-as-new", async () => {
    const gate = new EventTarget();
    const { handle, status, inSprint } = await night({
      options: { historyLength: 1 },
      mission: { criteria: [{ id: "tests" }, { id: "docs" }] },
      async agent(_brief, { gap }, fixed) {
        if (gap === "tests") await once(gate, "open");
        fixed.add(gap);
      },
    });
    await inSprint();
    await handle.signal("approve", { by: "Ada", mission: {} });
    await handle.signal(missionSignals.lift, { by: "Ada" });
    await status(({ refused }) => refused[0]?.code === "nothing-to-lift");
    const { runId } = await handle.describe();
    gate.dispatchEvent(new Event("open"));
    expect((await handle.result()).cause).toBe("mission-invalid");
    expect((await handle.describe()).runId).not.toBe(runId);
  });

  it("lift frees a held gap, and approve can reset a spent budget", async () => {
    let calls = 0;
    const { handle, status, approval, closes } = await night({
      mission: { budget: { sprints: 2 }, policy: ONE_TRY },
      agent: (_brief, { gap }, fixed) => void (++calls === 3 && fixed.add(gap)),
    });
    await status(blockedBy("gaps-held"));
    await handle.signal(missionSignals.lift, { by: "Ada" });
    await status(({ step, spent }) => step.action === "BLOCKED" && spent.sprints === 2);
    await handle.signal(missionSignals.lift, { by: "Ada" });
    await status(blockedBy("budget"));
    await handle.signal(missionSignals.approve, { ...approval, resetBudget: true });
    expect([(await handle.result()).action, (await closes()).length]).toEqual(["DONE", 3]);
  });

  it("stop is recorded with every activity slot busy, lets the sprint finish and ends the workflow, and resume starts another", async () => {
    const gate = new EventTarget();
    const { handle, send, status, sprints, events, closes } = await night({
      worker: { maxConcurrentActivityTaskExecutions: 1 },
      agent: (_brief, { gap }, fixed) => once(gate, "open").then(() => void fixed.add(gap)),
    });
    const { seq, sprint } = await status(({ sprint }) => sprint && sprints.length > 0);
    expect(sprint.id).toBe(sprints[0]);
    await handle.signal(missionSignals.stop, { by: "Ada" });
    expect(await status((now) => now.seq > seq)).toMatchObject({ sprints: [{ id: sprint.id }], refused: [] });
    expect(await events("mission.stopped")).toHaveLength(1);
    gate.dispatchEvent(new Event("open"));
    expect([(await handle.result()).cause, await closes()]).toMatchObject(["stopped", [{ outcome: "done" }]]);
    expect((await (await send(missionSignals.resume, { by: "Ada" })).result()).action).toBe("DONE");
  });

  it("are recorded where workflows and activities have separate workers", async () => {
    const { handle } = await night({ worker: { workflowBundle: undefined }, apart: true });
    expect((await handle.result()).action).toBe("DONE");
  });

  it("are not needed for what is written straight to the ledger", async () => {
    const { handle, status, ledger, approval } = await night({ approve: false, options: { recheckMs: 500 } });
    await status(blockedBy("no-mission"));
    await ledger.execute({ type: "approve", ...approval });
    expect((await handle.result()).action).toBe("DONE");
  });
});

it("waits out a rate limit on one durable timer, with a history that replays", async () => {
  let retryAt: string | undefined;
  const { handle, events } = await night({
    agent(_brief, { gap }, fixed) {
      if (retryAt) return void fixed.add(gap);
      retryAt = new Date(Date.now() + 6000).toISOString();
      return { retryAt };
    },
  });
  expect((await handle.result()).action).toBe("DONE");
  expect((await events("plan.created"))[1].ts >= retryAt).toBe(true);
  const history = await handle.fetchHistory();
  const looks = history.events.filter(
    (event) => event.activityTaskScheduledEventAttributes?.activityType.name === "advanceMission",
  );
  expect(looks).toHaveLength(2);
  await Worker.runReplayHistory({ workflowBundle: { code: readFileSync(servers.bundle, "utf8") } }, history);
});

it("keeps each history short through continue-as-new, and drops no signal", async () => {
  const criteria = Array.from({ length: 6 }, (_, index) => ({ id: `c${index}` }));
  const { handle, approval, events } = await night({ mission: { criteria }, options: { historyLength: 30 } });
  for (let sent = 1; sent <= 5; sent++) {
    await eventually(async () => (await events("plan.created")).length >= sent, "a sprint");
    await servers.client.workflow.signalWithStart("missionWorkflow", {
      workflowId: handle.workflowId,
      taskQueue: handle.workflowId,
      signal: "approve",
      signalArgs: [approval],
    });
  }
  await servers.client.workflow.getHandle(handle.workflowId).result();
  expect(await events("mission.approved")).toHaveLength(6);
  const lengths = [];
  for (let runId = handle.signaledRunId; runId; ) {
    const history = (await servers.client.workflow.getHandle(handle.workflowId, runId).fetchHistory()).events;
    lengths.push(history.length);
    runId = history.at(-1).workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
  }
  expect(lengths.length).toBeGreaterThan(2);
  expect(Math.max(...lengths)).toBeLessThan(70);
});

describe("a long sprint", () => {
  const options = { heartbeatTimeoutMs: 3000 };

  it("heartbeats past the timeout, and is closed before a cancelled workflow ends", async () => {
    const { handle, inSprint, closes, sprints } = await night({ options, agent: untilAborted });
    await inSprint();
    await sleep(2.5 * options.heartbeatTimeoutMs);
    expect(await closes()).toEqual([]);
    await handle.cancel();
    await expect(handle.result()).rejects.toMatchObject({ cause: { name: "CancelledFailure" } });
    const findings = [{ kind: "cut-short", detail: "The run was stopped." }];
    expect(await closes()).toEqual([{ sprint: sprints[0], outcome: "aborted", interrupted: true, findings }]);
  });

  it("is cut off by the mission's sprintTimeout", async () => {
    const policy = { ...ONE_TRY, sprintTimeout: "2s" };
    const { status, closes } = await night({ mission: { policy }, agent: untilAborted });
    await status(blockedBy("gaps-held"));
    expect(await closes()).toMatchObject([{ outcome: "failed", findings: [{ kind: "timeout" }] }]);
  });

  it("has its agent stopped when someone else closes it", async () => {
    const policy = ONE_TRY;
    const { ledger, inSprint, status, closes } = await night({ options, mission: { policy }, agent: untilAborted });
    await inSprint();
    await ledger.execute({ type: "closeSprint", outcome: "failed" });
    await status(blockedBy("gaps-held"));
    expect(await closes()).toMatchObject([{ outcome: "failed" }]);
  });
});

describe("a retried activity", () => {
  const typesOf = async (events) => (await events()).map(({ type }) => type).join(" ");

  it("appends nothing twice when every first result is lost", async () => {
    const wrap = eachActivity(async (run) => {
      const result = await run();
      if (Context.current().info.attempt === 1) throw new Error("The result was lost.");
      return result;
    });
    const { handle, events, sprints } = await night({ wrap });
    expect([(await handle.result()).action, await typesOf(events), sprints.length]).toEqual(["DONE", STRAIGHT, 1]);
  });

  it("starts no sprint late, when its first try stalls until the second has finished", async () => {
    const gate = new EventTarget();
    let stalled: Promise<unknown> | undefined;
    const store = (real) => ({
      ...real,
      async append(request) {
        if (!stalled && request.lines.join().includes('"plan.created"')) {
          stalled = once(gate, "open");
          gate.dispatchEvent(new Event("stalled"));
          await stalled;
        }
        return real.append(request);
      },
    });
    let first: Promise<unknown>;
    const wrap = (activities) => ({
      ...activities,
      async runMissionSprint(mission) {
        if (first) {
          const result = await activities.runMissionSprint(mission);
          gate.dispatchEvent(new Event("open"));
          return first.then(() => result);
        }
        first = activities.runMissionSprint(mission);
        await once(gate, "stalled");
        throw new Error("This try is given up, and goes on.");
      },
    });
    const { handle, events, sprints } = await night({ store, wrap });
    expect([(await handle.result()).action, await typesOf(events), sprints.length]).toEqual(["DONE", STRAIGHT, 1]);
  });

  it("measures once PostgreSQL is back, however many tries found it away", async () => {
    let outage: Promise<unknown> | undefined;
    const measure = async (criteria) => {
      outage ??= servers.postgres.kill();
      await outage;
      return criteria.map(({ id }) => ({ criterion: id, passed: true }));
    };
    const tries = [];
    const wrap = (activities) => ({
      ...activities,
      async assessMission(mission) {
        if (tries.push(Context.current().info.attempt) === 7) await servers.postgres.start();
        return soon(activities).assessMission(mission);
      },
    });
    // A store that gives up at once, so that each try fails.
    const store = (_real, mission) => postgresStore({ pool: servers.pool, mission, retryMs: 0 });
    onTestFinished(servers.postgres.start);
    const { handle, status } = await night({ measure, store, wrap });
    await status(({ step }) => step.action === "DONE" || step.cause === "measure-failed");
    expect(tries.slice(0, 7)).toEqual([1, 2, 3, 4, 5, 6, 7]);
    expect((await handle.result()).action).toBe("DONE");
  });

  it("closes its sprint with the agent's result and cost, after the store has been away", async () => {
    let failures = 0;
    const store = (real) => ({
      ...real,
      append: (request) =>
        request.lines[0].includes('"sprint.closed"') && failures++ < 2
          ? Promise.reject(new Error("The store is away."))
          : real.append(request),
    });
    const agent = (_brief, { gap }, fixed) => fixed.add(gap) && { note: "Fixed", usd: 1.5 };
    const { handle, closes, sprints } = await night({ store, agent });
    expect((await handle.result()).action).toBe("DONE");
    expect(await closes()).toEqual([{ sprint: sprints[0], outcome: "done", note: "Fixed", usage: { usd: 1.5 } }]);
  });
});

describe("parallel sprints", () => {
  const mission = { criteria: [{ id: "tests" }, { id: "docs" }], policy: { parallel: 2 } };

  it("each close with their own result and cost, after the store has been away", async () => {
    let failures = 0;
    const store = (real) => ({
      ...real,
      append: (request) =>
        request.lines[0].includes('"sprint.closed"') && failures++ < 2
          ? Promise.reject(new Error("The store is away."))
          : real.append(request),
    });
    const agent = async (_brief, { gap }, fixed) => {
      fixed.add(gap);
      if (fixed.size === 2) bothAtWork.dispatchEvent(new Event("now"));
      else await once(bothAtWork, "now");
      return { note: gap, usd: 1.5 };
    };
    const bothAtWork = new EventTarget();
    const { handle, closes, sprints } = await night({ mission, store, agent });
    expect((await handle.result()).action).toBe("DONE");
    const closed = (await closes()).map(({ outcome, note, usage }) => `${note} ${outcome} ${usage?.usd}`);
    expect([sprints.length, closed.sort()]).toEqual([2, ["docs done 1.5", "tests done 1.5"]]);
  });

  it("keep their cost through an outage, however long their notes", async () => {
    const criteria = Array.from({ length: 12 }, (_, index) => ({ id: `c${index}` }));
    const store = (real) => ({
      ...real,
      append: (request) =>
        request.lines[0].includes('"sprint.closed"') && Context.current().info.attempt === 1
          ? Promise.reject(new Error("The store is away."))
          : real.append(request),
    });
    const allAtWork = new EventTarget();
    const started = once(allAtWork, "now");
    const agent = async (_brief, { gap }, fixed) => {
      if (fixed.add(gap).size === criteria.length) allAtWork.dispatchEvent(new Event("now"));
      await started;
      return { note: "漢 ".repeat(60_000), usd: 1.5 };
    };
    const { handle, closes } = await night({ mission: { criteria, policy: { parallel: 12 } }, store, agent });
    expect((await handle.result()).action).toBe("DONE");
    const closed = (await closes()).map(({ outcome, note, usage }) => [outcome, note, usage]);
    expect(closed).toEqual(criteria.map(() => ["done", "漢 ".repeat(1000), { usd: 1.5 }]));
  });

  it("ask, and take hints that can be taken back", async () => {
    const asks = () => ({ question: "Which separator?" });
    const { handle, status, events } = await night({ mission, agent: asks });
    await status(blockedBy("question"));
    await handle.signal(missionSignals.hint, { by: "Ada", text: "Keep it short" });
    await eventually(async () => (await events("hint.given")).length, "the hint");
    await status(({ hints }) => hints.length === 1);
    await handle.signal(missionSignals.clearHints, { by: "Ada" });
    await status(({ hints }) => hints.length === 0);
  });
});

describe("a mistake is told, not retried for ever", () => {
  it("in what measure returns", async () => {
    const { status } = await night({ measure: () => [] });
    expect((await status(({ step }) => step.action === "BLOCKED")).step.reason).toContain("None for");
  });

  it("in a measure that throws", async () => {
    const measure = vi.fn(() => Promise.reject(new Error("No such checkout")));
    const { status } = await night({ measure, wrap: soon });
    expect((await status(blockedBy("measure-failed"))).step.reason).toContain("No such checkout");
    expect(measure).toHaveBeenCalledTimes(5);
  });

  it("in a measure that never ends", async () => {
    const options = { measureTimeoutMs: 300, heartbeatTimeoutMs: 300 };
    // As if three tries had gone before.
    const wrap = eachActivity((run) => {
      Context.current().info.attempt += 3;
      return run();
    });
    const { status } = await night({ options, wrap, measure: (_criteria, { signal }) => once(signal, "abort") });
    expect((await status(blockedBy("measure-failed"))).step.reason).toContain("measureTimeoutMs");
  });

  it("in a measure that throws, without the password that its error quotes", async () => {
    vi.stubEnv("DATABASE_URL", servers.url);
    onTestFinished(() => void vi.unstubAllEnvs());
    const measure = () => Promise.reject(new Error(`Command failed: psql ${servers.url}`));
    const { handle, status } = await night({ measure, wrap: soon });
    expect((await status(blockedBy("measure-failed"))).step.reason).toContain("psql postgres://fleet:[masked]@");
    expect(JSON.stringify(await handle.fetchHistory())).not.toContain(new URL(servers.url).password);
  });

  it("in an agent that throws", async () => {
    const { status } = await night({
      mission: { policy: { maxAborted: 2 } },
      agent: () => Promise.reject(new Error("Not logged in")),
    });
    expect((await status(blockedBy("agent-failing"))).step.reason).toContain("Not logged in");
  });

  it.each([
    [{ recheckMs: "5m" }, "recheckMs must be"],
    [{ recheck: 5 }, "no option recheck"],
    [{ mission: "" }, "1 to 200 characters"],
  ])("in the input %j", async (options, message) => {
    const { handle } = await night({ options, approve: false });
    const { cause } = await handle.result().catch((error) => error);
    expect((cause.cause ?? cause).message).toContain(message);
  });
});
