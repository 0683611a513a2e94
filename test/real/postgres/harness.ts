import { fork } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import pg from "pg";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { openMission } from "../../../dist/lib/index.js";
import { postgresStore } from "../../../dist/lib/postgres.js";
import { startPostgres } from "./server.mjs";

/** One server for the test file that calls it. */
export function usePostgres() {
  const server = {} as Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => void Object.assign(server, await startPostgres()));
  afterAll(() => server.stop());
  return server;
}

export function poolOn(url, options = {}) {
  const pool = new pg.Pool({ connectionString: url, ...options });
  onTestFinished(() => pool.end());
  return pool;
}

export const open = (pool, mission, options = {}) =>
  openMission({ store: postgresStore({ pool, mission, ...options }) });

export const emit = (mission, data) => mission.execute({ type: "emit", event: "x.n", data });

/** Processes that are all connected before any of them starts. */
export async function startWriters(url, writers, count?) {
  const acknowledged: string[] = [];
  const children = Array.from({ length: writers }, (_, writer) => {
    const args = [url, String(writer), ...(count ? [String(count)] : [])];
    const child = fork(new URL("writer.mjs", import.meta.url), args, { execArgv: [], stdio: [0, "pipe", 2, "ipc"] });
    child.stdout.on("data", (chunk) => acknowledged.push(...String(chunk).trim().split("\n")));
    onTestFinished(() => void child.kill());
    return child;
  });
  const exits = Promise.all(children.map(async (child) => (await once(child, "close"))[0]));
  await Promise.all(children.map((child) => once(child, "message")));
  const tell = (message) => children.map((child) => child.send(message));
  tell("go");
  return { acknowledged, exits, stop: () => tell("stop") };
}

/**
 * Stands between a pool and the server. `cut` acts on the next append: "reply" passes it on and drops the connection
 * once the server has committed, "request" drops the connection first, and "silence" keeps the reply and the
 * connection. `meanwhile` runs before the writer learns of it, and is given a function that sends a dropped request late.
 */
export async function faultyLink(url) {
  const target = new URL(url);
  let armed: { how: string; meanwhile?: (sendLate: () => Promise<unknown>) => unknown } | undefined;
  const link = {
    url: "",
    cuts: 0,
    isDown: false,
    /** Connections are accepted and kept, and nothing passes either way. */
    isSilent: false,
    cut(how, meanwhile?) {
      armed = { how, meanwhile };
    },
  };
  const listener = createServer((client) => {
    if (link.isDown) return void client.destroy();
    const server = connect(Number(target.port), "127.0.0.1");
    for (const socket of [client, server]) socket.setNoDelay().on("error", () => undefined);
    let isCut = false;
    client.on("close", () => isCut || server.destroy());
    server.on("data", (bytes) => isCut || link.isSilent || client.write(bytes));
    client.on("data", async (bytes) => {
      if (link.isSilent) return;
      const fault = bytes.includes('"x.n"') && armed;
      if (!fault) return void server.write(bytes);
      [armed, isCut] = [undefined, true];
      link.cuts += 1;
      const send = () => {
        server.write(bytes);
        // ReadyForQuery, outside any transaction: the statement is committed.
        return new Promise((resolve) => server.on("data", (reply) => reply.includes("Z\0\0\0\x05I") && resolve(null)));
      };
      if (fault.how !== "request") await send();
      await fault.meanwhile?.(send);
      if (fault.how !== "silence") client.destroy();
    });
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");
  onTestFinished(() => void listener.close());
  link.url = url.replace(`:${target.port}/`, `:${(listener.address() as AddressInfo).port}/`);
  return link;
}
