import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Pool, PoolClient, QueryConfig, QueryResult, QueryResultRow } from "pg";

const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 1000;
const DEFAULT_SILENCE_MS = 30_000;
/** SQLSTATEs: a prepared statement that is there already, and one that is missing. */
const PREPARED_ELSEWHERE = ["42P05", "26000"];

const databases = new WeakMap<Pool, Database>();

/** What all the missions on one pool share. */
export class Database {
  readonly #pool: Pool;
  readonly #silenceMs: number;
  #isReady = false;
  #canPrepare = true;

  static of(pool: Pool): Database {
    const database = databases.get(pool) ?? new Database(pool);
    databases.set(pool, database);
    return database;
  }

  private constructor(pool: Pool) {
    this.#pool = pool;
    // The pool replaces an idle connection that is lost. Unheard, its report of one would end the process.
    pool.on("error", ignore);
    this.#silenceMs = pool.options.query_timeout || DEFAULT_SILENCE_MS;
    // Only the pool can end a connection that is never answered. Left alone, each would hold one of its places for good.
    pool.options.connectionTimeoutMillis ||= this.#silenceMs;
  }

  /** Never retried, so that a wrong address or password fails at once. */
  async hasTables(options: { create: boolean }): Promise<boolean> {
    if (this.#isReady) return true;
    try {
      if (await this.#withClient((client) => prepareSchema(client, options))) this.#isReady = true;
      return this.#isReady;
    } catch (error) {
      throw error instanceof RefusalError ? error : new PostgresError(error);
    }
  }

  /** Sends the statement until it is answered or `retryMs` have passed, so it must be safe to send twice. */
  async query<Row extends QueryResultRow>(
    statement: QueryConfig,
    retryMs: number,
    ifUnanswered = "",
  ): Promise<QueryResult<Row> & { wasRepeated?: true }> {
    let givesUp: number | undefined;
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        const result = await this.#send<Row>(statement);
        return givesUp === undefined ? result : Object.assign(result, { wasRepeated: true as const });
      } catch (error) {
        const isPassing = mayPass(error, this.#pool);
        if (!isPassing && givesUp === undefined) throw new PostgresError(error);
        givesUp ??= performance.now() + retryMs;
        if (!isPassing || performance.now() >= givesUp) throw new PostgresError(error, ifUnanswered);
        await sleep(pause);
      }
    }
  }

  /**
   * A prepared statement saves planning, but belongs to one server connection. A pooler in transaction mode changes that
   * connection between statements. The server's complaint comes before anything is done, so it is safe to send again.
   */
  async #send<Row extends QueryResultRow>(statement: QueryConfig): Promise<QueryResult<Row>> {
    const sent = this.#canPrepare ? statement : { ...statement, name: undefined };
    try {
      return await this.#withClient((client) => client.query<Row>(sent));
    } catch (error) {
      if (!sent.name || !PREPARED_ELSEWHERE.includes(stateOf(error))) throw error;
      this.#canPrepare = false;
      return this.#send(statement);
    }
  }

  /** Lends a connection, and ends it if it goes silent. Slow is not silent, so a large import may take its time. */
  async #withClient<Value>(work: (client: PoolClient) => Promise<Value>): Promise<Value> {
    const client = await this.#pool.connect();
    // The native driver has no socket to watch.
    const socket = client.connection?.stream as Socket | undefined;
    const giveUp = (): void => void socket?.destroy(new Error(`No answer for ${this.#silenceMs / 1000} s`));
    socket?.setTimeout(this.#silenceMs).on("timeout", giveUp);
    // A lost connection fails the query too. Unheard, it would also end the process.
    client.on("error", ignore);
    let hasFailed = true;
    try {
      const value = await work(client);
      hasFailed = false;
      return value;
    } finally {
      socket?.setTimeout(0).off("timeout", giveUp);
      // Closing the connection rolls back whatever a failure left open.
      client.off("error", ignore).release(hasFailed);
    }
  }
}

function ignore(): void {}

function stateOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

/** SQLSTATEs: a lost connection, a server that is stopping, starting or full, and a transaction to be tried again. */
const PASSING_STATE = /^(08|57P0[1235]|53300|40001|40P01)/;

/** An I/O failure, with the driver's error as its cause. */
export class PostgresError extends Error {
  override readonly name = "PostgresError";
  readonly code = "EPOSTGRES";

  constructor(cause: unknown, consequence = "") {
    // A host name with several addresses fails once for each, under an error that has no message.
    const first: unknown = cause instanceof AggregateError ? cause.errors[0] : cause;
    super(`PostgreSQL: ${first instanceof Error ? first.message : first}.${consequence}`, { cause });
  }
}

/** Whether the same statement may yet succeed. An error with no `severity` is not the server's but the connection's. */
function mayPass(error: unknown, pool: Pool): boolean {
  if (pool.ending || !(error instanceof Error)) return false;
  return !("severity" in error) || PASSING_STATE.test(stateOf(error));
}

/** Only ever added to. A database's version is the number of these that it has had. */
const MIGRATIONS = [
  `CREATE TABLE mission_ledger_lines (
     mission text COLLATE "C" NOT NULL,
     position bigint NOT NULL CHECK (position > 0),
     append uuid NOT NULL,
     heads text,
     line text NOT NULL,
     PRIMARY KEY (mission, position)
   );
   CREATE TABLE mission_ledger_snapshots (
     mission text COLLATE "C" PRIMARY KEY,
     snapshot text NOT NULL
   )`,
];

/** Any number would do, so long as every release uses the same. */
const MIGRATION_LOCK = 7_243_019_563_118;

/**
 * Brings the tables up to date, and says whether there are any. With `create` off it leaves an empty database empty.
 * On current tables it only reads, so that workers need no right to change the schema.
 */
async function prepareSchema(client: PoolClient, { create }: { create: boolean }): Promise<boolean> {
  const { rows } = await client.query("SELECT to_regclass('mission_ledger_schema') IS NOT NULL AS found");
  const version = rows[0].found ? await versionIn(client) : 0;
  if (version === 0 && !create) return false;
  if (version < MIGRATIONS.length) await migrate(client);
  return true;
}

async function migrate(client: PoolClient): Promise<void> {
  // At a stricter level, a worker that waited for the lock would not see what its holder did.
  await client.query("BEGIN ISOLATION LEVEL READ COMMITTED");
  await client.query("SELECT pg_advisory_xact_lock($1)", [MIGRATION_LOCK]);
  await client.query("CREATE TABLE IF NOT EXISTS mission_ledger_schema (version integer PRIMARY KEY)");
  const version = await versionIn(client);
  for (const [index, migration] of MIGRATIONS.slice(version).entries()) {
    await client.query(migration);
    await client.query("INSERT INTO mission_ledger_schema VALUES ($1)", [version + index + 1]);
  }
  await client.query("COMMIT");
}

async function versionIn(client: PoolClient): Promise<number> {
  const { rows } = await client.query("SELECT coalesce(max(version), 0) AS version FROM mission_ledger_schema");
  const version = Number(rows[0].version);
  if (version <= MIGRATIONS.length) return version;
  const message = `The database's tables are of version ${version}, from a newer release. Upgrade mission-ledger.`;
  throw new RefusalError(problem("upgrade", message));
}
