import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Pool, PoolClient } from "pg";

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
export async function prepareSchema(pool: Pool, { create }: { create: boolean }): Promise<boolean> {
  const { rows } = await pool.query("SELECT to_regclass('mission_ledger_schema') IS NOT NULL AS found");
  const version = rows[0].found ? await versionIn(pool) : 0;
  if (version === 0 && !create) return false;
  if (version < MIGRATIONS.length) await migrate(pool);
  return true;
}

async function migrate(pool: Pool): Promise<void> {
  const client = await pool.connect();
  // A lost connection fails the query too. Unheard, it would also end the process.
  client.on("error", () => undefined);
  try {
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
  } finally {
    // Closing the connection rolls back whatever a failure left open.
    client.release(true);
  }
}

async function versionIn(database: Pool | PoolClient): Promise<number> {
  const { rows } = await database.query("SELECT coalesce(max(version), 0) AS version FROM mission_ledger_schema");
  const version = Number(rows[0].version);
  if (version <= MIGRATIONS.length) return version;
  const message = `The database's tables are of version ${version}, from a newer release. Upgrade mission-ledger.`;
  throw new RefusalError(problem("upgrade", message));
}
