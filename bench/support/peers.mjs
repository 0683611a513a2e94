// Emmett's SQLite store and LangGraph's SQLite checkpointer. Both sync every commit, as the ledger does.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const STREAM = "mission-1";
export const THREAD = { configurable: { thread_id: STREAM } };

export function installPeers() {
  if (existsSync(new URL("../node_modules/.package-lock.json", import.meta.url))) return;
  console.error("Installing the peers, once. Compiling SQLite for them can take minutes…");
  execSync("npm ci --no-audit --no-fund", {
    cwd: fileURLToPath(new URL("..", import.meta.url)),
    stdio: ["ignore", 2, 2],
  });
}

export async function emmettStore(fileName) {
  const { getSQLiteEventStore } = await import("@event-driven-io/emmett-sqlite");
  return getSQLiteEventStore({ fileName });
}

/** Appends through one open connection, which is quicker than its event store, which opens one for each call. */
export async function emmettWriter(fileName) {
  const { appendToStream, createEventStoreSchema, sqliteConnection } = await import("@event-driven-io/emmett-sqlite");
  const connection = sqliteConnection({ fileName });
  // Its own `querySingle` can leave a statement running, and then the commit fails now and then.
  connection.querySingle = async (sql, values) => (await connection.query(sql, values))[0];
  await connection.command("PRAGMA synchronous = FULL");
  await createEventStoreSchema(connection);
  return {
    close: () => connection.close(),
    async append(events) {
      // Its own columns stand in for the hash and the parents.
      const messages = events.map(({ type, data, id, ts, actor }) => ({ type, data, metadata: { id, ts, actor } }));
      const expectedStreamVersion = BigInt(events[0].seq - 1);
      const { success } = await appendToStream(connection, STREAM, "mission", messages, { expectedStreamVersion });
      if (!success) throw new Error("Emmett refused an append.");
    },
  };
}

export async function langGraphSaver(path) {
  const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite");
  const saver = SqliteSaver.fromConnString(path);
  saver.setup();
  saver.db.pragma("synchronous=FULL");
  return saver;
}

/** A checkpointer keeps the whole state after each step, where a ledger keeps what happened. */
export function checkpoint(saver, state) {
  const saved = {
    v: 4,
    id: String(state.seq).padStart(12, "0"),
    ts: new Date().toISOString(),
    channel_values: { mission: state },
    channel_versions: { mission: state.seq },
    versions_seen: {},
  };
  return saver.put(THREAD, saved, { source: "loop", step: state.seq, parents: {} });
}
