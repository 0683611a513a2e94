export const LINES_PER_PAGE = 500;

/** It begins with the row at the cursor, less its line, which shows that what was read before is still there. */
export const READ_PAGE = {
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

export const APPEND_ONE = { name: "mission_ledger_append_one", text: CLAIM_NEXT_ROW };

/** Only an append's last row has heads: each of the others is followed from the start. */
export const APPEND_MANY = {
  name: "mission_ledger_append_many",
  text: `WITH claimed AS (${CLAIM_NEXT_ROW} RETURNING position)
         INSERT INTO mission_ledger_lines (mission, position, append, heads, line)
         SELECT $1, position + number, $5, CASE WHEN number = $10 THEN $8::text END, line
         FROM claimed, unnest($9::text[]) WITH ORDINALITY AS rest (line, number)`,
};

export const FIND_APPEND = {
  text: "SELECT FROM mission_ledger_lines WHERE mission = $1 AND position = $2 AND append = $3",
};

export const LOAD_SNAPSHOT = { text: "SELECT snapshot FROM mission_ledger_snapshots WHERE mission = $1" };

export const SAVE_SNAPSHOT = {
  text: `INSERT INTO mission_ledger_snapshots (mission, snapshot) VALUES ($1, $2)
         ON CONFLICT (mission) DO UPDATE SET snapshot = excluded.snapshot`,
};
