import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { closeSync, openSync, readdirSync, readFileSync } from "node:fs";
import { Server } from "node:net";
import type { Duplex } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { Tail } from "../output.ts";
import type { Program, Started } from "../sandbox.ts";
import { MARK_VARIABLE, signal } from "../strays.ts";
import type { Forward, Host } from "./hosts.ts";
import { SandboxProxy } from "./proxy.ts";

// Starting bubblewrap. Its options go through a pipe, so that `ps` shows no variable, and none of them acts on bubblewrap
// itself. A sandbox has a network of its own, which the runner can't listen in. So a few lines of Node listen there
// first, hand the sockets out over an IPC channel, and exit.

export const PROXY_PORT = 18118;
const FD = { channel: 3, options: 4, status: 5 };
const WALLS = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"];
const LISTEN = `
  const wanted = JSON.parse(process.argv[1]);
  let left = wanted.length;
  const done = () => --left || process.disconnect();
  wanted.forEach(([host, port], index) => {
    const server = require("node:net").createServer().on("error", (error) => { if (index === 0) throw error; done(); });
    server.listen({ host, port }, () => process.send(index, server, (error) => error ? process.exit(1) : server.close(done)));
  });`;
const LISTEN_FIRST = `/usr/bin/env -i NODE_CHANNEL_FD=${FD.channel} "$1" -e "$2" "$3" </dev/null || exit; shift 3; exec "$@" ${FD.channel}>&-`;
const CLOSE_ON_EXEC = 0o2000000;
const SAID_BYTES = 2000;
const GIVE_UP_MS = 5000;

export interface Launch extends Pick<Program, "argv" | "env" | "hasInput" | "onRefused"> {
  bubblewrap: string;
  /** The mounts, the user and the folder to start in. */
  options: string[];
  /** Without it, there is only the sandbox's own loopback. */
  network: { allowed: Host[]; forwards: Forward[] } | undefined;
}

export function startBubblewrap(launch: Launch): Started {
  const { bubblewrap, argv, env, network } = launch;
  const variables = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : ["--setenv", name, value],
  );
  const options = [
    ...WALLS,
    ...launch.options,
    ...["--proc", "/proc", "--dev", "/dev", "--json-status-fd", String(FD.status)],
    ...["NODE_CHANNEL_FD", "NODE_CHANNEL_SERIALIZATION_MODE"].flatMap((name) => ["--unsetenv", name]),
    ...variables,
  ];
  if (options.some((option) => option.includes("\0"))) throw new Error("A variable or a path holds a NUL");
  const listeners = listenersOf(network?.forwards ?? []);
  const wanted = JSON.stringify(listeners.map(({ address, port }) => [address, port]));
  const command = network ? ["/bin/sh", "-c", LISTEN_FIRST, "sh", process.execPath, LISTEN, wanted, ...argv] : argv;
  const child = withNoneInherited(
    [launch.hasInput ? "pipe" : "ignore", "pipe", "pipe", network ? "ipc" : "ignore", "pipe", "pipe"],
    (stdio) =>
      spawn(bubblewrap, ["--args", String(FD.options), "--", ...command], {
        cwd: "/",
        detached: true,
        stdio,
        env: { [MARK_VARIABLE]: env[MARK_VARIABLE] },
      }),
  );
  const pipe = (fd: number): Duplex => (child.stdio[fd] as Duplex).on("error", () => undefined);
  pipe(FD.options)
    .end(`${options.join("\0")}\0`)
    .resume();
  const proxy = network && new SandboxProxy(network.allowed, launch.onRefused);
  child.on("message", (index, server) => {
    if (server instanceof Server) proxy?.serve(server, listeners[Number(index)]?.to);
  });
  return watched(child, pipe(FD.status), proxy);
}

/** The proxy comes first. Programs look for localhost at either of its addresses. */
function listenersOf(forwards: Forward[]): { address: string; port: number; to?: Host }[] {
  const addresses = ({ name, address }: Forward): string[] => (name === "localhost" ? [address, "::1"] : [address]);
  return [
    { address: "127.0.0.1", port: PROXY_PORT },
    ...forwards.flatMap((to) => addresses(to).map((address) => ({ address, port: to.port, to }))),
  ];
}

/** Bubblewrap reports the id of the sandbox's first process, and then the exit code if the program was started. */
function watched(child: ChildProcess, reports: Duplex, proxy: SandboxProxy | undefined): Started {
  let status = "";
  const said = new Tail(SAID_BYTES);
  reports.on("data", (chunk: Buffer) => (status += chunk));
  child.stderr?.on("data", (chunk: Buffer) => said.add(chunk));
  const first = (): number => Number(/"child-pid": *(\d+)/.exec(status)?.[1] ?? 0);
  const ended = (stream: NodeJS.ReadableStream | null): Promise<unknown> =>
    Promise.race([
      stream && finished(stream, { writable: false }).catch(() => undefined),
      sleep(GIVE_UP_MS, 0, { ref: false }),
    ]);
  return {
    child,
    // A signal to bubblewrap would kill all inside at once.
    terminate: () => (first() > 0 && signal(-first(), "SIGTERM")) || signal(-(child.pid as number), "SIGTERM"),
    async gone(): Promise<string | undefined> {
      proxy?.close();
      await ended(reports);
      // The kernel ends the first process last.
      for (
        const began = Date.now();
        first() > 0 && isRunning(first()) && Date.now() - began < GIVE_UP_MS;
        await sleep(1)
      )
        signal(first(), "SIGKILL");
      if (status.includes('"exit-code"')) return undefined;
      await ended(child.stderr);
      return said.bytes().toString().trim() || "bubblewrap failed";
    },
  };
}

function isRunning(pid: number): boolean {
  try {
    return !/\) [ZX] [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch {
    return false;
  }
}

let inherited: number[] | undefined;

/** A descriptor that the runner was itself handed, such as a lock's, would lead out. Each is covered with /dev/null. */
function withNoneInherited(
  own: Exclude<StdioOptions, string>,
  use: (stdio: StdioOptions) => ChildProcess,
): ChildProcess {
  inherited ??= readdirSync("/proc/self/fdinfo").map(Number).filter(isPassedOn);
  if (inherited.length === 0) return use(own);
  const nothing = openSync("/dev/null", "r");
  const length = Math.max(own.length, ...inherited.map((fd) => fd + 1));
  const choice = (fd: number): (typeof own)[number] =>
    (own[fd] ?? "ignore") === "ignore" && inherited?.includes(fd) ? nothing : (own[fd] ?? "ignore");
  try {
    return use(Array.from({ length }, (_, fd) => choice(fd)));
  } finally {
    closeSync(nothing);
  }
}

function isPassedOn(fd: number): boolean {
  try {
    const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${fd}`, "latin1"))?.[1] ?? "";
    return fd > 2 && (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
  } catch {
    // It was the listing's own.
    return false;
  }
}
