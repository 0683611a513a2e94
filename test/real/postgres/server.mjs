import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

export const PASSWORD = "open-sesame-7319";

const output = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();

export async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

export async function query(url, text, values) {
  const client = new pg.Client(url).on("error", () => undefined);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Neither server will run as root. */
function serverFolder() {
  const folder = mkdtempSync(join(tmpdir(), "mission-postgres-"));
  const user = process.getuid() === 0 && { uid: +output("id", "-u", "nobody"), gid: +output("id", "-g", "nobody") };
  if (user) chownSync(folder, user.uid, user.gid);
  return { folder, user };
}

/** PgBouncer in transaction mode, on loopback, which takes turns among `size` connections to the database at `url`. */
export async function startPooler(url, size) {
  const { folder, user } = serverFolder();
  const [target, port] = [new URL(url), await freePort()];
  writeFileSync(join(folder, "users"), `"fleet" "${PASSWORD}"\n`);
  const settings = `[databases]
* = host=127.0.0.1 port=${target.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = ${size}
server_round_robin = 1
`;
  writeFileSync(join(folder, "settings.ini"), settings);
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const pooler = spawn("pgbouncer", ["settings.ini"], { ...user, cwd: folder, env, stdio: "ignore" });
  const ended = once(pooler, "exit");
  const pooled = url.replace(`:${target.port}/`, `:${port}/`);
  while (!(await query(pooled, "SELECT 1").catch(() => false))) {
    if (pooler.exitCode !== null) throw new Error("PgBouncer did not start.");
    await sleep(50);
  }
  const stop = async () => {
    pooler.kill("SIGKILL");
    await ended;
    rmSync(folder, { recursive: true });
  };
  return { url: pooled, stop };
}

/** A new PostgreSQL server with its default settings, on loopback, in a folder that `stop` removes. */
export async function startPostgres() {
  const bin = output("pg_config", "--bindir");
  const { folder, user } = serverFolder();
  const [data, password, log] = ["data", "password", "log"].map((name) => join(folder, name));
  const options = { ...user, cwd: folder, env: {} };
  writeFileSync(password, PASSWORD);
  const setup = ["--auth=scram-sha-256", `--pwfile=${password}`, "--encoding=UTF8", "--locale=C", "--no-sync"];
  execFileSync(join(bin, "initdb"), ["-D", data, "-U", "fleet", ...setup], options);

  const port = await freePort();
  const urlOf = (database) => `postgres://fleet:${PASSWORD}@127.0.0.1:${port}/${database}`;
  const admin = urlOf("postgres");
  let server;
  let databases = 0;
  const isRunning = () => server?.exitCode === null && server.signalCode === null;
  const end = (signal) => isRunning() && server.kill(signal) && once(server, "exit");
  process.on("exit", () => end("SIGQUIT"));

  async function start() {
    for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(100)) {
      // After a kill it won't start until the last of the old processes has gone.
      if (!isRunning()) {
        const args = ["-D", data, "-h", "127.0.0.1", "-p", String(port), "-k", ""];
        server = spawn("sh", ["-c", 'exec "$0" "$@" 2>>log', join(bin, "postgres"), ...args], options);
      }
      if (await query(admin, "SELECT 1").catch(() => false)) return;
    }
    throw new Error(`PostgreSQL did not start:\n${readFileSync(log, "utf8")}`);
  }

  await start();
  return {
    port,
    start,
    log: () => readFileSync(log, "utf8"),
    /** The URL of a new, empty database. */
    async database() {
      const name = `fleet_${++databases}`;
      await query(admin, `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    /** SIGKILL, for the server and for each process that it has started. */
    async kill() {
      const children = await query(admin, "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
      const ended = end("SIGKILL");
      for (const { pid } of children) {
        try {
          process.kill(pid, "SIGKILL");
        } catch (error) {
          if (error.code !== "ESRCH") throw error;
        }
      }
      await ended;
    },
    async stop() {
      await end("SIGQUIT");
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
