import { describe, expect, it, onTestFinished, vi } from "vitest";
import { until } from "../../support/project.ts";
import { emit, faultyLink, open, poolOn, startWriters, usePostgres } from "./harness.ts";
import { query, startPooler } from "./server.mjs";

const server = usePostgres();

/** The ledger is one chain of exactly the acknowledged events, with each writer's in its own order. */
async function expectExactly(url, acknowledged) {
  const events = await (await open(poolOn(url), "race")).events();
  expect(events.map(({ hash }) => hash).sort()).toEqual(acknowledged.toSorted());
  expect(await query(url, "SELECT FROM mission_ledger_lines")).toHaveLength(events.length);
  const next = new Map();
  for (const [index, { prev, data }] of events.entries()) {
    expect(prev).toEqual(index === 0 ? [] : [events[index - 1].hash]);
    expect(data.number).toBe(next.get(data.writer) ?? 0);
    next.set(data.writer, data.number + 1);
  }
  return events;
}

it("makes one schema and one chain when 16 processes race on an empty database", async () => {
  const url = await server.database();
  const { acknowledged, exits } = await startWriters(url, 16, 40);
  expect(await exits).toEqual(Array(16).fill(0));
  const events = await expectExactly(url, acknowledged);
  expect(events).toHaveLength(16 * 40);
  const turns = events.filter(({ data }, index) => data.writer !== events[index - 1]?.data.writer);
  expect(turns.length).toBeGreaterThan(32);
  expect(await query(url, "SELECT version FROM mission_ledger_schema")).toEqual([{ version: 1 }]);
});

it.each([1, 3])("makes one chain through PgBouncer in transaction mode, over %i connections", async (size) => {
  const url = await server.database();
  const pooler = await startPooler(url, size);
  onTestFinished(pooler.stop);
  const { acknowledged, exits } = await startWriters(pooler.url, 4, 20);
  expect(await exits).toEqual([0, 0, 0, 0]);
  expect(await expectExactly(url, acknowledged)).toHaveLength(4 * 20);
  const mission = await open(poolOn(pooler.url), "several lines", { retryMs: 0 });
  await mission.execute({ type: "approve", by: "Ada", mission: { mission: "Pass", criteria: [{ id: "a" }] } });
  expect((await mission.run({ measure: () => [{ criterion: "a", passed: true }], agent() {} })).action).toBe("DONE");
});

it("loses and doubles nothing when the server is killed mid-write, three times", async () => {
  const url = await server.database();
  const { acknowledged, exits, stop } = await startWriters(url, 4);
  const progress = async () => {
    const before = acknowledged.length;
    await until(() => acknowledged.length > before + 150, "more events");
  };
  for (let kills = 0; kills < 3; kills++) {
    await progress();
    await server.kill();
    await server.start();
  }
  await progress();
  stop();
  expect(await exits).toEqual([0, 0, 0, 0]);
  await expectExactly(url, acknowledged);
  expect(server.log().match(/automatic recovery in progress/g)).toHaveLength(3);
});

describe("a connection that is lost", () => {
  async function linked({ retryMs = 30_000, ...options } = {}) {
    const url = await server.database();
    const link = await faultyLink(url);
    const pool = poolOn(link.url, options);
    const [mission, other] = [await open(pool, "m", { retryMs }), await open(poolOn(url), "m")];
    await emit(mission, "first");
    return { link, mission, other, pool, held: async () => (await other.events()).map(({ data }) => data) };
  }

  it("after the commit and before the reply acknowledges the event, once", async () => {
    const { link, mission, other, held } = await linked();
    let committed: unknown;
    link.cut("reply", async () => {
      committed = await held();
      await emit(other, "meanwhile");
    });
    const { events } = await emit(mission, "in doubt");
    expect(committed).toEqual(["first", "in doubt"]);
    expect(events).toEqual([(await other.events())[1]]);
    await emit(mission, "last");
    expect(await held()).toEqual(["first", "in doubt", "meanwhile", "last"]);
  });

  it("before the request arrives appends it once", async () => {
    const { link, mission, held } = await linked();
    link.cut("request");
    await emit(mission, "in doubt");
    expect([link.cuts, await held()]).toEqual([1, ["first", "in doubt"]]);
  });

  it("while another writer takes the place does not take that writer's event for its own", async () => {
    const { link, mission, other, held } = await linked();
    link.cut("request", () => emit(other, "meanwhile"));
    await emit(mission, "in doubt");
    expect(await held()).toEqual(["first", "meanwhile", "in doubt"]);
  });

  it("adds nothing when its request arrives after the retry", async () => {
    const { link, mission, held } = await linked();
    let sendLate = async () => undefined;
    link.cut("request", (send) => {
      sendLate = send;
    });
    await emit(mission, "in doubt");
    await sendLate();
    expect([link.cuts, await held()]).toEqual([1, ["first", "in doubt"]]);
  });

  it("in silence is given up at the pool's query_timeout", async () => {
    const { link, mission, held } = await linked({ query_timeout: 2000 });
    link.cut("silence");
    await emit(mission, "in doubt");
    expect([link.cuts, await held()]).toEqual([1, ["first", "in doubt"]]);
  });

  it("in a silence that also swallows new connections fails every caller in time, and the pool recovers", async () => {
    const url = await server.database();
    const link = await faultyLink(url);
    const pool = poolOn(link.url, { query_timeout: 1000, max: 2 });
    const missions = [];
    for (let index = 0; index < 40; index++) missions.push(await open(pool, `m${index}`, { retryMs: 500 }));
    await emit(missions[0], "first");
    link.isSilent = true;
    const unopened = poolOn(link.url, { query_timeout: 1000, max: 2 });
    const calls = missions.flatMap((mission, index) => [emit(mission, "lost"), open(unopened, `m${index}`)]);
    const codes = [];
    for (const call of calls) call.catch((error) => codes.push(error.code));
    // Were they to wait in turn, the last would take 20 s or more.
    await vi.waitUntil(() => codes.length === calls.length, { timeout: 15_000 });
    expect(new Set(codes)).toEqual(new Set(["EPOSTGRES"]));
    link.isSilent = false;
    await vi.waitFor(() => emit(missions[0], "last"), { timeout: 60_000 });
    expect((await missions[0].events()).map(({ data }) => data)).toEqual(["first", "last"]);
  });

  it("in silence is given up on a pool that has no timeout at all", async () => {
    const { link, mission, pool, held } = await linked();
    let [socket, limit] = [];
    pool.on("acquire", (client) => {
      socket = client.connection.stream;
    });
    // Spares the test the wait. A socket's timeout ends nothing by itself.
    link.cut("silence", () => {
      limit = socket.timeout;
      socket.setTimeout(50);
    });
    await emit(mission, "in doubt");
    expect([limit, await held()]).toEqual([30_000, ["first", "in doubt"]]);
  });

  it("for longer than retryMs says that the event may be in, and the mission goes on from what is", async () => {
    const { link, mission, held } = await linked({ retryMs: 200 });
    link.cut("reply", () => {
      link.isDown = true;
    });
    await expect(emit(mission, "in doubt")).rejects.toThrow("may have been appended");
    link.isDown = false;
    await emit(mission, "last");
    expect(await held()).toEqual(["first", "in doubt", "last"]);
  });
});
