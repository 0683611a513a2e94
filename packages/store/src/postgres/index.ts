import { randomUUID } from "node:crypto";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Pool, QueryConfig } from "pg";
import type { Append, SnapshotCache, Store } from "../store.ts";
import { Database } from "./database.ts";

const DEFAULT_RETRY_MS = 30_000;
const MISSION_NAME = /^[^\p{Cc}\p{Cs}]{1,200}$/u;
const IN_DOUBT = " The events may have been appended, all or none: read the ledger before trying again.";

/** A count of lines, and the id of the append that wrote the last. A database restored and grown again has other ids. */
const CURSOR = /^([1-9]\d{0,14}) ([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/;
const START = "0";

const LINES_PER_PAGE = 500;

/** It begins with the row at the cursor, less its line, which shows that what was read before is still there. */
const READ_PAGE = {
  name: "mission_ledger_read",
  text: `SELECT append, CASE WHEN position > $2 THEN line END AS line FROM mission_ledger_lines
         WHERE mission = $1 AND position >= $2 ORDER BY position LIMIT ${LINES_PER_PAGE}`,
};

/**
 * The row at the cursor must have the expected heads, and the primary key lets only one writer follow it. No lock is
 * held between statements, so a writer that hangs holds nobody up. A row without heads is the last only if someone has
 * deleted those after it. What is left is a valid ledger, and refusing to follow it would have writers retry for ever.
 */
const CLAIM_NEXT_ROW = `
  INSERT INTO mission_ledger_lines (mission, position, append, heads, line)
  SELECT $1::text, $2::bigint + 1, $5::uuid, $6::text, $7::text
  WHERE ($2 = 0 AND $4::text = '') OR EXISTS (
    SELECT FROM mission_ledger_lines
    WHERE mission = $1 AND position = $2 AND append = $3::uuid AND (heads = $4 OR heads IS NULL))
  ON CONFLICT DO NOTHING`;

const APPEND_ONE = { name: "mission_ledger_append_one", text: CLAIM_NEXT_ROW };

/** Only an append's last row has heads: each of the others is followed from the start. */
const APPEND_MANY = {
  name: "mission_ledger_append_many",
  text: `WITH claimed AS (${CLAIM_NEXT_ROW} RETURNING position)
         INSERT INTO mission_ledger_lines (mission, position, append, heads, line)
         SELECT $1, position + number, $5, CASE WHEN number = $10 THEN $8::text END, line
         FROM claimed, unnest($9::text[]) WITH ORDINALITY AS rest (line, number)`,
};

const FIND_APPEND = {
  text: "SELECT FROM mission_ledger_lines WHERE mission = $1 AND position = $2 AND append = $3",
};

const LOAD_SNAPSHOT = { text: "SELECT snapshot FROM mission_ledger_snapshots WHERE mission = $1" };

const SAVE_SNAPSHOT = {
  text: `INSERT INTO mission_ledger_snapshots (mission, snapshot) VALUES ($1, $2)
         ON CONFLICT (mission) DO UPDATE SET snapshot = excluded.snapshot`,
};

/** Which database, and which mission in it. */
export interface PostgresStoreOptions {
  /** One pool serves any number of missions. Ending it is left to you. */
  pool: Pool;
  /** The mission's name: 1 to 200 characters, matched exactly. */
  mission: string;
  /** For how many milliseconds to keep trying after the connection is lost. Defaults to 30,000. */
  retryMs?: number | undefined;
}

/** One mission's ledger in PostgreSQL, which many workers may write at once. The first append creates the tables. */
export function postgresStore({ pool, mission, retryMs = DEFAULT_RETRY_MS }: PostgresStoreOptions): Store {
  if (typeof mission !== "string" || !MISSION_NAME.test(mission)) {
    throw new RefusalError(problem("invalid-name", "A mission's name is 1 to 200 characters, on one line."));
  }
  if (typeof pool?.query !== "function") throw new TypeError("postgresStore needs `pool`, a Pool from the pg package.");
  if (typeof retryMs !== "number" || !(retryMs >= 0)) throw new TypeError("`retryMs` is a number of milliseconds.");
  const ledger = { database: Database.of(pool), mission, retryMs };
  return {
    read: (cursor, onLine) => read(ledger, cursor ?? START, onLine),
    append: (request) => append(ledger, request),
    snapshots: snapshotsOf(ledger),
  };
}

interface Stored {
  database: Database;
  mission: string;
  retryMs: number;
}

interface Place {
  position: number;
  append: string | null;
}

function placeOf(cursor: string): Place | undefined {
  const [, position, append = null] = CURSOR.exec(cursor) ?? [];
  return cursor === START || append ? { position: Number(position ?? 0), append } : undefined;
}

function cursorOf({ position, append }: Place): string {
  return position === 0 ? START : `${position} ${append}`;
}

async function read(
  { database, mission, retryMs }: Stored,
  cursor: string,
  onLine: (line: string) => void,
): Promise<string | null> {
  let place = placeOf(cursor);
  if (!place) return null;
  if (!(await database.hasTables({ create: false }))) return cursor === START ? START : null;
  for (;;) {
    const statement: QueryConfig = { ...READ_PAGE, values: [mission, place.position] };
    const { rows } = await database.query<{ append: string; line: string | null }>(statement, retryMs);
    if (place.position > 0 && (rows[0]?.line !== null || rows[0].append !== place.append)) return null;
    for (const { append, line } of rows) {
      if (line === null) continue;
      onLine(line);
      place = { position: place.position + 1, append };
    }
    if (rows.length < LINES_PER_PAGE) return cursorOf(place);
  }
}

async function append({ database, mission, retryMs }: Stored, request: Append): Promise<string | null> {
  const from = placeOf(request.cursor);
  const [first, ...rest] = request.lines;
  if (!from) return null;
  if (first === undefined) return request.cursor;
  await database.hasTables({ create: true });
  const id = randomUUID();
  const heads = request.heads.join(" ");
  const claim = [mission, from.position, from.append, request.expectedHeads.join(" "), id];
  const statement =
    rest.length === 0
      ? { ...APPEND_ONE, values: [...claim, heads, first] }
      : { ...APPEND_MANY, values: [...claim, null, first, heads, rest, rest.length] };
  const { rowCount, wasRepeated } = await database.query(statement, retryMs, IN_DOUBT);
  const reached = { position: from.position + request.lines.length, append: id };
  if (rowCount) return cursorOf(reached);
  if (!wasRepeated) return null;
  // Whoever got in first may be this very append, committed on a connection that was lost before its reply.
  const found = await database.query({ ...FIND_APPEND, values: [mission, reached.position, id] }, retryMs, IN_DOUBT);
  return found.rowCount ? cursorOf(reached) : null;
}

/** Not retried, since nothing waits on a cache. */
function snapshotsOf({ database, mission }: Stored): SnapshotCache {
  return {
    async load(): Promise<string | undefined> {
      if (!(await database.hasTables({ create: false }))) return undefined;
      const { rows } = await database.query<{ snapshot: string }>({ ...LOAD_SNAPSHOT, values: [mission] }, 0);
      return rows[0]?.snapshot;
    },
    async save(snapshot: string): Promise<void> {
      await database.hasTables({ create: true });
      await database.query({ ...SAVE_SNAPSHOT, values: [mission, snapshot] }, 0);
    },
  };
}
