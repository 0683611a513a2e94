import type { Pool } from "pg";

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
export function mayPass(error: unknown, pool: Pool): boolean {
  if (pool.ending || !(error instanceof Error)) return false;
  return !("severity" in error) || ("code" in error && PASSING_STATE.test(String(error.code)));
}
