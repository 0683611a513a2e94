import { setTimeout as sleep } from "node:timers/promises";
import { RefusalError } from "@mission-ledger/core/problem";
import type { Pool, QueryConfig, QueryResult, QueryResultRow } from "pg";
import { mayPass, PostgresError } from "./failure.ts";
import { prepareSchema } from "./schema.ts";

const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 1000;

const databases = new WeakMap<Pool, Database>();

/** What all the missions on one pool share. */
export class Database {
  readonly #pool: Pool;
  #isReady = false;
  #turn: Promise<unknown> = Promise.resolve();

  static of(pool: Pool): Database {
    const database = databases.get(pool) ?? new Database(pool);
    databases.set(pool, database);
    return database;
  }

  private constructor(pool: Pool) {
    this.#pool = pool;
    // The pool replaces an idle connection that is lost. Unheard, its report of one would end the process.
    pool.on("error", () => undefined);
  }

  /** Never retried, so that a wrong address or password fails at once. */
  hasTables(options: { create: boolean }): Promise<boolean> | boolean {
    if (this.#isReady) return true;
    const result = this.#turn.then(async () => {
      try {
        this.#isReady ||= await prepareSchema(this.#pool, options);
        return this.#isReady;
      } catch (error) {
        throw error instanceof RefusalError ? error : new PostgresError(error);
      }
    });
    this.#turn = result.catch(() => undefined);
    return result;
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
        const result = await this.#pool.query<Row>(statement);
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
}
