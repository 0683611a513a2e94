import { randomUUID } from "node:crypto";
import { describe, expect, it } from "vitest";
import { fold, openMission } from "../../../dist/lib/index.js";
import { postgresStore } from "../../../dist/lib/postgres.js";
import { storeSuite } from "../../../dist/lib/testing.js";
import { emit, open, poolOn, usePostgres } from "./harness.ts";
import { freePort, PASSWORD, query } from "./server.mjs";

const server = usePostgres();

describe.each(["read committed", "serializable"])("the store suite, at %s", (level) => {
  let database: Promise<string> | undefined;
  const options = `-c default_transaction_isolation=${level.replace(" ", "\\ ")}`;
  const newLedger = async () => {
    database ??= server.database();
    const [url, mission] = [await database, randomUUID()];
    return () => postgresStore({ pool: poolOn(url, { max: 2, options }), mission });
  };
  for (const { name, run } of storeSuite(newLedger)) it(name, run);
});

it("refuses an append at the right cursor that expects the wrong heads", async () => {
  const store = postgresStore({ pool: poolOn(await server.database()), mission: "m" });
  const start = await store.read(undefined, () => undefined);
  expect(await store.append({ lines: ["one"], cursor: start, expectedHeads: ["a"], heads: ["b"] })).toBeNull();
  const cursor = await store.append({ lines: ["one", "two"], cursor: start, expectedHeads: [], heads: ["a", "b"] });
  for (const expectedHeads of [[], ["a"], ["a", "c"]]) {
    expect(await store.append({ lines: ["three"], cursor, expectedHeads, heads: ["c"] })).toBeNull();
  }
  expect(await store.append({ lines: ["three"], cursor, expectedHeads: ["a", "b"], heads: ["c"] })).not.toBeNull();
});

it("picks up a long mission from its snapshot, and reaches the same state without one", async () => {
  const url = await server.database();
  const first = await open(poolOn(url), "long");
  await first.execute({ type: "approve", by: "Ada", mission: { mission: "Last", criteria: [{ id: "a" }] } });
  for (let number = 0; number < 1020; number++) await emit(first, number);
  const pickUp = async () => {
    const store = postgresStore({ pool: poolOn(url), mission: "long" });
    let lines = 0;
    const read = (cursor, onLine) => store.read(cursor, (line) => ++lines && onLine(line));
    const state = await (await openMission({ store: { ...store, read } })).state();
    expect(state).toEqual(fold(await first.events()));
    return lines;
  };
  expect(await pickUp()).toBeLessThan(30);
  await query(url, "UPDATE mission_ledger_snapshots SET snapshot = replace(snapshot, 'Last', 'Lost')");
  expect(await pickUp()).toBeGreaterThan(1020);
  expect(await pickUp()).toBe(0);
});

it("starts over when the database has been restored and has grown again", async () => {
  const url = await server.database();
  const early = await open(poolOn(url), "m");
  await emit(early, "kept");
  await early.execute({ type: "stop" });
  await query(url, "DELETE FROM mission_ledger_lines WHERE position = 2");
  await emit(await open(poolOn(url), "m"), "after the restore");
  expect((await early.state()).stops).toEqual([]);
  await emit(early, "last");
  expect((await early.events()).map(({ data }) => data)).toEqual(["kept", "after the restore", "last"]);
});

it("goes on from the middle of an append whose later rows have been deleted", async () => {
  const url = await server.database();
  const store = postgresStore({ pool: poolOn(url), mission: "m" });
  const start = await store.read(undefined, () => undefined);
  await store.append({ lines: ["one", "two"], cursor: start, expectedHeads: [], heads: ["b"] });
  await query(url, "DELETE FROM mission_ledger_lines WHERE position = 2");
  const next = { lines: ["three"], cursor: await store.read(undefined, () => undefined), expectedHeads: ["a"] };
  expect(await store.append({ ...next, heads: ["c"] })).not.toBeNull();
  expect(await store.append({ ...next, heads: ["d"] })).toBeNull();
});

it("creates nothing by reading, and needs no right to the schema once it is there", async () => {
  const url = await server.database();
  expect((await (await open(poolOn(url), "m")).tick()).cause).toBe("no-mission");
  expect(await query(url, "SELECT FROM pg_tables WHERE tablename LIKE 'mission%'")).toEqual([]);

  await emit(await open(poolOn(url), "m"), 1);
  await query(
    url,
    `CREATE ROLE worker LOGIN PASSWORD '${PASSWORD}';
     GRANT SELECT ON mission_ledger_schema TO worker;
     GRANT SELECT, INSERT ON mission_ledger_lines TO worker;
     GRANT SELECT, INSERT, UPDATE ON mission_ledger_snapshots TO worker`,
  );
  const pool = poolOn(url.replace("//fleet:", "//worker:"));
  const mission = await open(pool, "m");
  await emit(mission, 2);
  await postgresStore({ pool, mission: "m" }).snapshots.save("text");
  expect(await mission.events()).toHaveLength(2);
});

it("keeps its tables in the first schema of the search path", async () => {
  const url = await server.database();
  await query(url, "CREATE SCHEMA ledgers");
  await emit(await open(poolOn(url, { options: "-c search_path=ledgers" }), "m"), 1);
  expect(await query(url, "SELECT FROM ledgers.mission_ledger_lines")).toHaveLength(1);
});

it("says to upgrade when the tables are from a newer release", async () => {
  const url = await server.database();
  await emit(await open(poolOn(url), "m"), 1);
  await query(url, "INSERT INTO mission_ledger_schema VALUES (99)");
  await expect(open(poolOn(url), "m")).rejects.toMatchObject({ problems: [{ code: "upgrade" }] });
});

it("takes a name as text, and refuses one that it can't keep", async () => {
  const pool = poolOn(await server.database());
  const names = ["a", "A", "a ", "%", "it's; -- $1", "漢 🧭", "🧭".repeat(200)];
  for (const name of names) await emit(await open(pool, name), name);
  for (const name of names) expect(await (await open(pool, name)).events()).toMatchObject([{ data: name }]);
  for (const mission of ["", "a\0", "a\nb", "\ud800", "a".repeat(201), undefined]) {
    expect(() => postgresStore({ pool, mission })).toThrow("1 to 200 characters");
  }
});

it("does not wait for a server that it has never reached", async () => {
  const pool = poolOn(`postgres://fleet@127.0.0.1:${await freePort()}/none`);
  await expect(open(pool, "m", { retryMs: 3_600_000 })).rejects.toThrow("ECONNREFUSED");
});
