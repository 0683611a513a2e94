import { statSync } from "node:fs";
import { resolve } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { ledgerSource } from "@mission-ledger/engine/source";
import type { Home } from "@mission-ledger/project/home/home";
import { type Reader, readerOf } from "@mission-ledger/runner/open-folder";
import { missionLedger } from "@mission-ledger/store/mission-ledger";
import { PostgresError } from "@mission-ledger/store/postgres/database";
import { postgresStore } from "@mission-ledger/store/postgres/index";
import type { Store } from "@mission-ledger/store/store";
import { errorCode } from "@mission-ledger/system/files";
import type { Client } from "pg";
import pgpass from "pgpass";
import { type Call, UsageError } from "./call.ts";

const CONNECT_TIMEOUT_MS = 10_000;
const SCHEME = /^postgres(ql)?:\/\//i;
/** A password with a bare `/`, `?` or `#` would be read as a host, a port and a database, which errors then name. */
const SPLIT_PASSWORD = /^[^/]*\/\/[^/?#]*[/?#].*@|#/s;

/** The store that `--store` and `--mission` name. No message holds the URL, since it may hold a password. */
export async function databaseStore(call: Call): Promise<Store> {
  const [url, mission] = [call.required("store").trim(), call.required("mission")];
  if (!SCHEME.test(url)) throw new UsageError("--store takes a URL such as postgres://USER@HOST:5432/DATABASE.");
  if (SPLIT_PASSWORD.test(url)) {
    throw new UsageError("--store is ambiguous. In a password, write / as %2F, ? as %3F, # as %23 and @ as %40.");
  }
  if (/^[^?]*&password=/i.test(url)) throw new UsageError("In --store, the first parameter follows a ?, not an &.");
  const { Client, Pool, defaults } = await loadDriver();
  const config = { connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT_MS };
  // A pool leaves the socket open when it has no password to give, which would keep the process for a minute.
  let probe: Client | undefined;
  try {
    probe = new Client(config).on("error", () => undefined);
    // pg 8 reads ~/.pgpass itself only with a warning, and pg 9 not at all.
    if (!probe.password) {
      const { host, port, database, user } = probe;
      probe.password = await new Promise((found) => pgpass({ host, port, database, user }, found));
      defaults.password = probe.password;
    }
    await probe.connect();
  } catch (error) {
    throw new PostgresError(error);
  } finally {
    void probe?.end();
  }
  const pool = new Pool({ ...config, allowExitOnIdle: true });
  return postgresStore({ pool, mission });
}

/** `checks` is where a recheck measures. */
export async function databaseReader(call: Call, checks: Home): Promise<Reader> {
  const store = await databaseStore(call);
  // A reader saves no snapshot: it may have no right to, and one from another release is of no use to the workers.
  const ledger = missionLedger(store, Number.POSITIVE_INFINITY);
  const read = await ledger.read();
  if (!("code" in read) && read.tip.events === 0) throw noSuchMission(call);
  return readerOf(ledgerSource(store, ledger, call.now), undefined, checks);
}

/** The ledger file that `import` or `export` names. */
export function ledgerPathOf({ args: [file], cwd }: Call): string | undefined {
  if (file === undefined) return undefined;
  if (file.includes("://")) throw new UsageError("FILE is a path. The database's URL goes after --store.");
  const path = resolve(cwd, file);
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) {
    throw new UsageError(`${file} is not a file. A repository keeps its ledger in .mission/ledger.jsonl.`);
  }
  return path;
}

export function noSuchMission(call: Call): RefusalError {
  return new RefusalError(problem("no-mission", `The database has no mission named "${call.text("mission")}".`));
}

async function loadDriver(): Promise<Pick<typeof import("pg"), "Client" | "Pool" | "defaults">> {
  try {
    return (await import("pg")).default;
  } catch (error) {
    if (!errorCode(error)?.endsWith("MODULE_NOT_FOUND")) throw error;
    const message = "--store needs the pg package, installed beside mission-ledger (with -g, if that is global).";
    throw new RefusalError(problem("pg-missing", message, "npm install pg"));
  }
}
